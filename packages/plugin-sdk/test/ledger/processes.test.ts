import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { expect, it, onTestFinished } from "vitest";
import { plugin, setUp } from "./support.ts";

const SCRIPT = fileURLToPath(new URL("./writer-process.mjs", import.meta.url));

/** Runs a writer, killing it once `shouldKill(rows written)`. Gives its exit code and last count. */
async function write(home, name, rows, width, shouldKill = (_) => false) {
  const child = spawn(process.execPath, [SCRIPT, home, name, String(rows), String(width)], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  let written = 0;
  createInterface({ input: child.stdout }).on("line", (text) => {
    written = Number(text);
    if (shouldKill(written)) child.kill("SIGKILL");
  });
  const [code] = await once(child, "close");
  return { code, written };
}

/** Each writer's number of rows, checking that they run 0, 1, 2… without a gap or a repeat. */
async function rowsByWriter(host) {
  const counts = {};
  let faults = 0;
  const ctx = host.dispatcher.context(plugin.name);
  await plugin.ledger.scan(ctx, { label: "all" }, ({ session_id, retry_count }) => {
    if (retry_count !== (counts[session_id] ?? 0)) faults++;
    counts[session_id] = retry_count + 1;
  });
  expect(faults).toBe(0);
  return counts;
}

it("loses and doubles none of four processes' 20,000 rows each, across rotations", async () => {
  const { host, history, json } = setUp();
  let isWriting = true;
  const writers = Promise.all(
    ["a", "b", "c", "d"].map((name) => write(host.home, name, 20_000, 60)),
  ).finally(() => {
    isWriting = false;
  });
  while (isWriting) {
    await rowsByWriter(host);
    await new Promise((resolve) => setTimeout(resolve, 250));
  }
  expect((await writers).map(({ code }) => code)).toEqual([0, 0, 0, 0]);
  expect(await rowsByWriter(host)).toEqual({ a: 20_000, b: 20_000, c: 20_000, d: 20_000 });
  expect(readdirSync(history).length).toBeGreaterThanOrEqual(4);
  expect((await json()).warnings).toEqual([]);
});

it("keeps what killed writers had written, and is not stalled by their locks", async () => {
  const { host, history, record } = setUp();
  const segments = () =>
    new Set(
      readdirSync(history)
        .map((name) => name.split(".")[1])
        .filter(Number),
    ).size;
  await write(host.home, "first", 6000, 300);
  const written = {};
  for (const name of ["a", "b", "c", "d"]) {
    // Just after a rotation, while the segment is being compressed and rows keep coming.
    const before = segments();
    written[name] = (await write(host.home, name, 1e6, 300, () => segments() > before)).written;
  }
  await record();
  const counts = await rowsByWriter(host);
  for (const [name, rows] of Object.entries(written))
    expect(counts[name]).toBeGreaterThanOrEqual(rows);
  expect(readdirSync(history).filter((name) => !name.endsWith(".gz"))).toEqual([]);
  expect(host.problems).toEqual([]);
});
