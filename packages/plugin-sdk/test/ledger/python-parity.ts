import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { PRIVATE_KINDS } from "../../src/hooks/fields.ts";
import { createFakeHost } from "../../src/testing/index.ts";

/** A fake host that closes when the test ends. */
export function hostFor(plugin, options = {}) {
  const host = createFakeHost({ plugins: [plugin], ...options });
  onTestFinished(() => host.close());
  return host;
}

/** The rows in a ledger's live file. */
export function storedRows(host, plugin) {
  const text = readFileSync(join(host.dataDir(plugin.name), plugin.ledger.file), "utf8");
  return text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** A text report's table as cells, without the empty ones. */
export function tableIn(reply) {
  const table = reply.split("\n\n")[1];
  return table ? table.split("\n").map((line) => line.split(/ {2,}/)) : [];
}

/** Checks a ledger against the rows and reports that the Python plugin made. */
export function describePythonParity(plugin, folder) {
  const read = (name) => readFileSync(new URL(name, folder), "utf8");
  const { file, command } = plugin.ledger;

  describe(`${plugin.name} and the Python plugin`, () => {
    it("write the same bytes", async () => {
      const host = hostFor(plugin);
      for (const { at, hook, kwargs, file_bytes } of JSON.parse(read("events.json"))) {
        await host.setTime(at);
        await host.emit(hook, { ...kwargs, file_bytes }, { at });
      }
      expect(readFileSync(join(host.dataDir(plugin.name), file), "utf8")).toBe(read(file));
      expect(host.problems).toEqual([]);
    });

    it.each(JSON.parse(read("cases.json")))("agree on '$args' in $tz", async (expected) => {
      const host = hostFor(plugin, { now: expected.now, timeZone: expected.tz });
      cpSync(new URL(file, folder), join(host.dataDir(plugin.name), file));
      const reply = await host.command(`/${command} ${expected.args}`);
      expect(reply.split("\n")[0]).toBe(expected.title);
      expect(tableIn(reply)).toEqual(expected.table.map((row) => row.filter(Boolean)));
    });
  });

  it(`${plugin.name} is handed no text`, () => {
    const fields = plugin.observers.flatMap((observer) => observer.fields);
    const paths = fields.filter(({ kind }) => PRIVATE_KINDS.includes(kind)).map(({ path }) => path);
    expect(paths.filter((path) => path !== "payload.custom_emoji_ids")).toEqual([]);
  });
}
