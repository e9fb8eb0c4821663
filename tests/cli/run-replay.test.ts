import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { repository, run } from "../hosts/support/process.ts";
import { cliPath, useFolders } from "./support.ts";

const folder = useFolders();
const fixture = (name: string, file: string) =>
  join(repository, "packages", name, "test", "fixtures", file);
const STOPS = "plugin-data/stop-ledger/stops.jsonl";
const rows = readFileSync(fixture("stop-ledger", "stops.jsonl"), "utf8");
const stopLog = (...args: string[]) =>
  folder({ [STOPS]: rows }).cli(["run", "--plugin", "stop-ledger", ...args]);

it("replays an array into the given home, with the sizes of files that are gone", async () => {
  const home = folder({
    "expected.jsonl": readFileSync(fixture("voice-ledger", "voice.jsonl"), "utf8"),
  });
  await home.cli(["replay", fixture("voice-ledger", "events.json"), "--plugin", "voice-ledger"]);
  const written = home.rows("plugin-data/voice-ledger/voice.jsonl");
  expect(written).toMatchObject(home.rows("expected.jsonl"));
});

it("replays into a scratch home unless --home is given", async () => {
  const [home, scratch] = [folder(), folder()];
  const env = { ...process.env, HERMES_HOME: home.path, TMPDIR: scratch.path };
  const recording = join(repository, "tests/fixtures/hermes-0.22/ledgers.jsonl");
  await run(process.execPath, [cliPath, "--plugin", "stop-ledger", "replay", recording], { env });
  expect(home.snapshot()).toEqual({});
  expect(scratch.rows(join(readdirSync(scratch.path)[0] ?? "", STOPS))).toHaveLength(2);
});

it("reports at --now in the zone of --tz, as the Python plugin did", async () => {
  const cases = JSON.parse(readFileSync(fixture("stop-ledger", "cases.json"), "utf8"));
  const { args, now, tz, table } = cases.find(
    (each) => each.tz !== "UTC" && /days/.test(each.args),
  );
  const { stdout } = await stopLog(`/stop-log ${args}`, "--now", String(now), "--tz", tz);
  const lines = stdout.split("\n").map((line) => line.split(/ {2,}/));
  for (const row of table) expect(lines).toContainEqual(row.filter(Boolean));
});

it("prints nothing but JSON or CSV when asked", async () => {
  const { stdout } = await stopLog("/stop-log", "all", "--json");
  expect(JSON.stringify(JSON.parse(stdout))).toContain("telegram");
  expect((await stopLog("/stop-log all", "--csv")).stdout).toMatch(
    /^platform,stops.*[^\r\n]\r?\n$/s,
  );
});

it.each([
  [["/stop-log", "--now", "1790000000000"], "epoch seconds"],
  [["/stop-log", "--tz", "Mars/Base"], "no time zone"],
  [["/stop-log", "--json", "--csv"], "exclude each other"],
  [["/stop-log clear 7d"], "clear"],
  [["/stop-log --json"], "--json is an option of run"],
  [["/stop-log 7d --now=5"], "--now is an option of run"],
  [["/errors --plugin error-ledger"], "move it after the closing quote"],
  [["/other"], "there are /stop-log"],
])("exits 2 with nothing on stdout for %j", async (args, message) => {
  expect(await stopLog(...args)).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

it("goes on without an unparseable config.yaml, unless that could cost data", async () => {
  const home = folder({ "config.yaml": "a: [", [STOPS]: rows });
  const before = home.snapshot();
  const named = ["--plugin", "stop-ledger"];
  const replay = ["replay", fixture("stop-ledger", "events.json"), ...named];
  const env = { ...process.env, HERMES_HOME: home.path, TMPDIR: folder().path };
  for (const [result, output] of [
    [await home.cli(["run", "/stop-log all", ...named]), "telegram"],
    [await home.cli(["report", "all", ...named, "--plugin", "aux-ledger"]), "telegram"],
    [await run(process.execPath, [cliPath, ...replay], { env }), "Replayed 34 calls"],
  ] as const) {
    expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining(output) });
    expect(result.stderr.match(/Using default settings: cannot read/g)).toHaveLength(1);
  }
  expect((await home.cli(replay)).code).toBe(1);
  expect(home.snapshot()).toEqual(before);
  const demo = await home.cli(["run", "/feedback demo", "--plugin", "thumbs-fix"]);
  expect(demo.stdout + demo.stderr).toContain("may ask for approval of skill changes");
});
