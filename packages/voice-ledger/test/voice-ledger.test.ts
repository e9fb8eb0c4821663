import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { hostFor, storedRows, tableIn } from "../../plugin-sdk/test/ledger/python-parity.ts";
import plugin from "../src/index.ts";

it("stores the size of a file and not its name", async () => {
  const host = hostFor(plugin);
  const file_path = join(host.home, "note.ogg");
  await host.emit("pre_transcription", { file_path });
  expect(tableIn(await host.command("/voice-log"))[1]).toEqual([
    "unknown",
    "1",
    "-",
    "-",
    "0s ago",
  ]);
  writeFileSync(file_path, "12345");
  await host.emit("pre_transcription", { file_path });
  expect(storedRows(host, plugin)[1]).toEqual({
    ts: host.now,
    source: "unknown",
    provider: "unknown",
    model: "default",
    language: "auto",
    bytes: 5,
  });
  expect(await host.command("/voice-log session")).toMatch(/^Unknown option: session/);
});
