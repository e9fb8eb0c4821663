import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { appendLog, logReader } from "../src/logs/index.ts";

function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), "logs-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

it("is followed across rotations, each line once, in two small private files", () => {
  const folder = scratch();
  const read = logReader(folder, "a");
  const seen: number[] = [];
  for (let at = 0; at < 1000; at++) {
    appendLog(folder, { at, plugin: "a", level: "info", message: "x".repeat(9000) });
    if (at % 37 === 0) seen.push(...read().map((entry) => entry.at));
  }
  expect(seen).toEqual([...Array(1000).keys()]);
  const stats = readdirSync(folder).map((name) => statSync(join(folder, name)));
  expect(stats.map(({ mode }) => mode & 0o777)).toEqual([0o600, 0o600]);
  expect(Math.max(...stats.map(({ size }) => size))).toBeLessThan(520 * 1024);
});

it("loses no line when several processes write and rotate it", async () => {
  const folder = scratch();
  const built = new URL("../dist/logs/index.js", import.meta.url).href;
  const script = `const { appendLog } = await import("${built}");
    for (let at = 0; at < 250; at++)
      appendLog(process.argv[1], { at, plugin: "a", level: "info", message: "x".repeat(1000) });`;
  const write = () =>
    promisify(execFile)(process.execPath, ["--input-type=module", "-e", script, folder]);
  await Promise.all([write(), write(), write()]);
  expect(readdirSync(folder).sort()).toEqual(["a.1.jsonl", "a.jsonl"]);
  expect(logReader(folder, "a")()).toHaveLength(750);
});
