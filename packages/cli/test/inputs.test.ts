import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { resolveHome } from "../src/home.ts";
import { planPurge } from "../src/install/purge.ts";
import { findOwnPackage, ownPackage } from "../src/packages/own-packages.ts";
import { packFolder, readTarball } from "../src/packages/tarball.ts";
import { readRecording } from "../src/recording.ts";

const root = mkdtempSync(join(tmpdir(), "hermes-cli-"));
afterAll(() => rmSync(root, { recursive: true }));

function write(path, contents = "") {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), contents);
  return join(root, path);
}

describe("the home", () => {
  const home = dirname(write("home/active_profile", "work\n"));
  const [work, play] = ["work", "play"].map((name) =>
    dirname(write(`home/profiles/${name}/config.yaml`)),
  );

  it.each([
    ["follows the active profile", undefined, undefined, home, work],
    ["trusts a HERMES_HOME that is a profile", undefined, undefined, play, play],
    ["takes --home as it is", home, undefined, play, home],
    ["finds a profile beside the current one", undefined, "work", play, work],
    ["knows the default profile", undefined, "default", play, home],
  ])("%s", (_, given, profile, HERMES_HOME, expected) => {
    expect(resolveHome(given, profile, { HERMES_HOME })).toBe(expected);
  });

  it("refuses a profile name that is a path", () => {
    expect(() => resolveHome(home, "../home", {})).toThrow("no profile name");
  });
});

describe("a recording", () => {
  const line = '{"at": 1.5, "hook": "pre_command", "kwargs": {"command": "é"}}';
  const call = JSON.parse(line);

  it.each([
    ["lines", `${line}\n{"at": 2, "call": "send"}\n${line}`],
    ["an array", `[\n${line},\n${line}]`],
    ["a BOM, CRLF and blank lines", `\ufeff${line}\r\n\r\n${line}\r\n`],
    ["UTF-16", Buffer.from(`\ufeff${line}\r\n${line}`, "utf16le")],
  ])("is read from %s", (_, contents) => {
    expect(readRecording(write("calls", contents))).toEqual([call, call]);
  });

  it.each([
    [`${line}\n\n{"at": 2, "ho`, /line 3 of .* is not JSON/],
    [`[${line}, {"at": "2", "hook": "x"}]`, /record 2 of .*at: expected epoch seconds/],
    ['{"at": 1790000000000, "hook": "x"}', /not milliseconds/],
  ])("is refused with the place of its fault (%#)", (contents, message) => {
    expect(() => readRecording(write("calls", contents))).toThrow(message);
  });
});

it("spares a notes folder that a setting moved within the data folder", () => {
  for (const name of ["notes/a.md", "turns/scheduled.json", "plugin-state.json"])
    write(`plugin-data/memo/${name}`, "12");
  const config = {
    plugins: { entries: { memo: { settings: { notes_dir: "plugin-data/memo/turns" } } } },
  };
  const { doomed } = planPurge(root, { name: "memo", userFiles: ["notes/"] }, config);
  expect(doomed).toEqual([{ path: join(root, "plugin-data/memo/plugin-state.json"), bytes: 2 }]);
});

it("packs the same bytes twice, with ranges that npm reads and our scope as peers", async () => {
  const [one, two] = await Promise.all(
    ["one", "two"].map((name) => packFolder(ownPackage(), join(root, name))),
  );
  expect(readFileSync(one).equals(readFileSync(two))).toBe(true);
  const { dependencies, peerDependencies } = await readTarball(one);
  expect(JSON.stringify(dependencies)).not.toMatch(/@hermes|catalog:/);
  expect(peerDependencies["@hermes/plugin-sdk"]).toBe(
    `^${findOwnPackage("plugin-sdk").manifest.version}`,
  );
});
