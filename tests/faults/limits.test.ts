import { execFile, execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { readSmallFile } from "../../packages/cli/src/files.ts";
import { readTarball } from "../../packages/cli/src/packages/tarball.ts";
import { readRecording } from "../../packages/cli/src/recording.ts";
import { readConfigFile } from "../../packages/github-mentions/src/standalone/config-file.ts";
import { openHermesConfig } from "../../packages/host-hermes/src/config/index.ts";
import { readSkillFile } from "../../packages/plugin-sdk/src/host/skill-files.ts";
import { openState } from "../../packages/plugin-sdk/src/storage/state.ts";

const MEGABYTE = 2 ** 20;
// Node cannot read a file of this size whole, so a reader that tried would fail in other words.
const UNREADABLE_BYTES = 3 * 2 ** 30;
const PAGE = readFileSync(new URL("../../docs/faults.md", import.meta.url), "utf8");

const anyState = {
  version: 1,
  schema: { safeParse: (data: unknown) => ({ success: true as const, data }) },
  initial: () => ({}),
};

/** By the words that begin their rows under "Size limits". */
const READERS: Record<string, (file: string) => unknown> = {
  "A state or outbox file": (file) => openState(file, anyState).read(),
  "`config.yaml`": (file) => openHermesConfig(dirname(file)).read(),
  "Other files that the command line reads": readSmallFile,
  "A recording for `replay`": readRecording,
  "A package's tarball": readTarball,
  "SKILL.md": readSkillFile,
  "github-mentions' TOML": readConfigFile,
};

it.each(Object.keys(READERS))("refuses unread, past its documented limit: %s", async (input) => {
  const rows = PAGE.slice(PAGE.indexOf("## Size limits")).split("\n");
  const limit = rows.find((row) => row.startsWith(`| ${input}`))?.split("|")[2];
  const megabytes = Number.parseInt(limit, 10);
  const folder = mkdtempSync(join(tmpdir(), "limits-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "config.yaml");
  writeFileSync(file, "");
  for (const size of [megabytes * MEGABYTE + 1, UNREADABLE_BYTES]) {
    truncateSync(file, size);
    await expect(async () => READERS[input](file)).rejects.toThrow(`over ${megabytes} MB`);
  }
});

it("stops reading a pipe at the limit", () => {
  const folder = mkdtempSync(join(tmpdir(), "limits-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const read of [readSmallFile, readConfigFile]) {
    const pipe = join(folder, read.name);
    execFileSync("mkfifo", [pipe]);
    execFile("sh", ["-c", 'yes | head -c 5000000 > "$0"', pipe]);
    expect(() => read(pipe)).toThrow("over 1 MB");
  }
});
