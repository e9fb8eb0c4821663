import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import type { TestContext } from "vitest";
import type { FakeHermes } from "../../packages/host-hermes/test/support/index.ts";
import { readIfPresent } from "../hosts/support/scratch.ts";
import { readFiles, waitFor } from "../mocks/index.ts";

export { it, PID } from "../../packages/host-hermes/test/support/fixture.ts";
export { isRunning } from "../../packages/host-hermes/test/support/index.ts";
export { readIfPresent, waitFor };

export const SEED = Number(process.env.FAULTS_SEED ?? 1);
export const QUICK = Boolean(process.env.FAULTS_QUICK);
export const TALLY = fileURLToPath(new URL("fixtures/tally.mjs", import.meta.url));

/** `count` delays below `limitMs`, the same for the same seed. */
export function delaysMs(count: number, limitMs: number): number[] {
  return fc.sample(fc.noBias(fc.nat(limitMs)), { seed: SEED, numRuns: count });
}

/** Prints what a test measured, for docs/faults.md. `npm run faults` gathers these for its end. */
export function report(title: string, figures: object): void {
  const line = `measured, ${title} (seed ${SEED}): ${JSON.stringify(figures)}\n`;
  if (process.env.FAULTS_FIGURES) appendFileSync(process.env.FAULTS_FIGURES, line);
  else process.stdout.write(line);
}

export const tallyFolder = (hermes: FakeHermes): string =>
  join(hermes.home, "plugin-data", "tally");

/** Reads a ledger's files without the SDK. Returns how many lines were torn. */
export function readRows(folder: string, visit: (row: Record<string, unknown>) => void): number {
  const files = readFiles(folder, (name) => /\.jsonl(\.gz)?$/.test(name));
  const names = [...files.keys()];
  // A kill can leave a segment in both forms.
  const isSuperseded = (name: string) =>
    name.startsWith("history/") &&
    names.some((other) => other.startsWith(name.replace(/jsonl$/, "")) && other.endsWith(".gz"));
  let torn = 0;
  for (const [name, bytes] of files) {
    const isCompressed = name.endsWith(".gz");
    if (!isCompressed && isSuperseded(name)) continue;
    for (const line of (isCompressed ? gunzipSync(bytes) : bytes).toString().split("\n")) {
      if (line.endsWith("}")) visit(JSON.parse(line));
      else if (line) torn++;
    }
  }
  return torn;
}

/** The numbers that each of the stand-in's bursts has on disk, in the order of their files. */
export function readBursts(hermes: FakeHermes): { bursts: Map<string, number[]>; torn: number } {
  const bursts = new Map<string, number[]>();
  const torn = readRows(tallyFolder(hermes), ({ id }) => {
    const [name = "", number] = String(id).split(":");
    if (!bursts.has(name)) bursts.set(name, []);
    bursts.get(name)?.push(Number(number));
  });
  return { bursts, torn };
}

/** Waits until Node answers, which is after it has handled every earlier event. */
export function nodePid(hermes: FakeHermes): Promise<number> {
  return waitFor(async () => Number(await hermes.command("pid")), "Node to answer");
}

/** How many rows the ledger's own report counts. */
export async function reportedRows(hermes: FakeHermes): Promise<number> {
  const table = String(await hermes.command("tally", "all"));
  return Number(/^event +([\d,]+)/m.exec(table)?.[1]?.replaceAll(",", ""));
}

export function residentMb(pid: number): number {
  return Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)], { encoding: "utf8" })) / 1024;
}

type Skippable = Pick<TestContext, "task" | "skip">;

function mount(context: Skippable, options: string[], folder: string) {
  if (spawnSync("mount", [...options, folder]).status !== 0) {
    console.warn(`SKIPPED "${context.task.name}": mounting needs root on Linux.`);
    context.skip("mounting needs root on Linux");
  }
  return { unmount: () => void execFileSync("umount", ["--lazy", folder]) };
}

/** Puts a small file system of the test's own on `folder`, or skips the test where it may not. */
export function mountSmallDisk(context: Skippable, folder: string, size: string) {
  mkdirSync(folder, { recursive: true });
  return mount(context, ["-t", "tmpfs", "-o", `size=${size}`, "tmpfs"], folder);
}

/** Runs `work` with the folders mounted read-only, or skips the test where it may not. */
export async function whileReadOnly<T>(
  context: Skippable,
  folders: string[],
  work: () => Promise<T>,
): Promise<T> {
  const mounts: { unmount(): void }[] = [];
  try {
    for (const folder of folders)
      mounts.push(mount(context, ["--bind", "-o", "ro", folder], folder));
    return await work();
  } finally {
    for (const { unmount } of mounts) unmount();
  }
}
