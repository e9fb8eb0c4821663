import {
  chmod,
  lstat,
  mkdtemp,
  readdir,
  readFile,
  rm,
  stat,
  symlink,
  writeFile,
} from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { parse, parseDocument, stringify } from "yaml";
import { editYaml } from "../src/config/edit.ts";
import { openHermesConfig } from "../src/config/index.ts";
import { parseYaml } from "../src/config/parse.ts";

const ENABLED = ["plugins", "enabled"];
const set = (text, path, value) => editYaml(parseYaml(text), [{ path, value }]);
const enabledIn = (text) => parseYaml(text).value.plugins?.enabled ?? [];

describe("adding to a list", () => {
  const reversible = {
    "a block list": [
      "plugins:\n  enabled:\n    - a # mine\n    # - b\nz: 1\n",
      "plugins:\n  enabled:\n    - a # mine\n    - x\n    # - b\nz: 1\n",
    ],
    "an unindented list": ["plugins:\n  enabled:\n  - a\n", "plugins:\n  enabled:\n  - a\n  - x\n"],
    CRLF: [
      "plugins:\r\n  enabled:\r\n    - a\r\n",
      "plugins:\r\n  enabled:\r\n    - a\r\n    - x\r\n",
    ],
    "no final newline": ["plugins:\n  enabled:\n  - a", "plugins:\n  enabled:\n  - a\n  - x"],
    "a flow list": ["plugins:\n  enabled: [ 'a' ] # c\n", "plugins:\n  enabled: [ 'a', x ] # c\n"],
    "an empty list": ["plugins:\n  enabled: []\n", "plugins:\n  enabled: [x]\n"],
    "a flow map": ["plugins: {enabled: [a], b: 1}\n", "plugins: {enabled: [a, x], b: 1}\n"],
    "a flow list on several lines": [
      "plugins:\n  enabled: [\n    a # c\n  ]\n",
      "plugins:\n  enabled: [\n    a, # c\n    x\n  ]\n",
    ],
    "a trailing comma": [
      "plugins:\n  enabled: [\n    a,\n  ]\n",
      "plugins:\n  enabled: [\n    a,\n    x,\n  ]\n",
    ],
    "a list that is closed at column 0": [
      "plugins:\n  enabled: [\n    a\n]\n",
      "plugins:\n  enabled: [\n    a,\n    x\n]\n",
    ],
    "an unused anchor": ["plugins: &p\n  enabled: &e [a]\n", "plugins: &p\n  enabled: &e [a, x]\n"],
  };
  it.each(Object.entries(reversible))("is undone byte for byte with %s", (_, [before, after]) => {
    expect(set(before, ENABLED, [...enabledIn(before), "x"])).toBe(after);
    expect(set(after, ENABLED, enabledIn(before))).toBe(before);
  });

  const block = "plugins:\n  enabled:\n    - x\n";
  it.each([
    ["an empty file", "", block],
    ["only comments", "# hi", `# hi\n${block}`],
    ["document marks", "---\n...\n", `---\n${block}...\n`],
    ["an empty document", "{}\n", block],
    [
      "no plugins key",
      "a:\n    b: 1\n# end\n",
      "a:\n    b: 1\nplugins:\n    enabled:\n        - x\n# end\n",
    ],
    ["a null plugins key", "plugins: # c\nz: 1\n", "plugins: # c\n  enabled:\n    - x\nz: 1\n"],
    ["a null list", "plugins:\n  enabled: ~\n", block],
    ["an empty map", "plugins: {}\n", block],
    [
      "an alias",
      "a: &l [k]\nplugins:\n  enabled: *l\n",
      "a: &l [k]\nplugins:\n  enabled:\n    - k\n    - x\n",
    ],
    [
      "a merge key",
      "a: &m {enabled: [k]}\nplugins:\n  <<: *m\n",
      "a: &m {enabled: [k]}\nplugins:\n  <<: *m\n  enabled:\n    - k\n    - x\n",
    ],
    ["a last block of text", "a: |+\n  t\n\n", `a: |+\n  t\n\n${block}`],
    ["a block of text that ends the file", "a: |\n  t", `${block}a: |\n  t`],
  ])("copes with %s", (_, before, after) => {
    expect(set(before, ENABLED, [...enabledIn(before), "x"])).toBe(after);
  });

  it("leaves an empty list, not null, when the last item goes", () => {
    expect(set("plugins:\n  enabled: # c\n    - a\n    # - b\n", ENABLED, [])).toBe(
      "plugins:\n  enabled: [] # c\n    # - b\n",
    );
  });

  it("refuses to change what an alias shares", () => {
    expect(() => set("plugins:\n  enabled: &l [a]\nb: *l\n", ENABLED, ["a", "x"])).toThrow(
      /anchor/,
    );
  });

  it("refuses to go through a value that is no mapping", () => {
    expect(() => set("plugins: off\n", ENABLED, ["x"])).toThrow("plugins is not a mapping");
  });
});

describe("values", () => {
  it.each([
    "on",
    "No",
    "y",
    "007",
    "1_000",
    "_",
    "12:30",
    "1e3",
    "2026-01-02",
    "~",
    "",
    "a: b",
    "<<",
  ])("quotes %j, which Python would not read as text", (text) => {
    expect(set("", ["k"], text)).toBe(`k: ${JSON.stringify(text)}\n`);
  });

  it("reads as Python does", () => {
    expect(parseYaml("a: [off, ., e5, 010, 1.5, 123456789012345678901]").value).toEqual({
      a: [false, ".", "e5", 8, 1.5, "123456789012345678901"],
    });
  });

  // The values are what PyYAML gave.
  it.each([
    ["a:\n  b: [\nx, # c\n[z,\n1]\n]\n  c: 1\n", { a: { b: ["x", ["z", 1]], c: 1 } }],
    ['a:\n  b: "one\ntwo"#c\n  c: |\n    "q\n', { a: { b: "one two", c: '"q\n' } }],
    ['a: |\n"b": 1\n', { a: "", b: 1 }],
    ["a: [08:30, 8:30, 09,\n\t0]\n", { a: ["08:30", 510, "09", 0] }],
    ["a: 1\na: 2\n", { a: 2 }],
  ])("reads and edits %j, as Hermes does", (text, value) => {
    expect(parseYaml(text).value).toEqual(value);
    expect(set(text, ["z"], 1)).toBe(`${text}z: 1\n`);
  });

  it("names a repeated key, and edits the one that counts", () => {
    expect(parseYaml("a: 1\na: 2\n").repeatedKeys).toEqual([{ key: "a", line: 2 }]);
    expect(set("a: 1\na: 2\n", ["a"], 3)).toBe("a: 1\na: 3\n");
  });

  it("writes a route with a long prompt as a block, and takes it out again", () => {
    const before = "hooks:\r\n  routes: {} # none\r\nz: 1\r\n";
    const route = { prompt: "Read {title}:\n\n  # not a comment\n", events: ["on"] };
    const after = set(before, ["hooks", "routes", "r"], route);
    expect(after).toContain("      prompt: |\r\n        Read {title}:\r\n\r\n          # not a");
    expect(parse(after, { version: "1.1" }).hooks.routes.r).toEqual(route);
    expect(set(after, ["hooks", "routes", "r"], undefined)).toBe(before);
  });

  it("keeps the comments inside a mapping that is set again", () => {
    expect(set("m:\n  a: 1 # one\n  # two\n  b: 2\n", ["m"], { a: 1, b: 3 })).toBe(
      "m:\n  a: 1 # one\n  # two\n  b: 3\n",
    );
  });

  it("makes any change to any layout, and no other", () => {
    const key = fc.constantFrom("a", "b", "c", "on", "1", "x y");
    const text = fc.string({ unit: fc.constantFrom(..."ab1 \n\n#:-'\"[{é") });
    const { map, value } = fc.letrec((tie) => ({
      map: fc.dictionary(key, tie("value"), { maxKeys: 3, noNullPrototype: true }),
      value: fc.oneof(
        { maxDepth: 3 },
        fc.oneof(text, fc.integer(), fc.boolean(), fc.constantFrom(null, 1e21, "\u2028\u0085")),
        fc.array(tie("value"), { maxLength: 3 }),
        tie("map"),
      ),
    }));
    const layout = fc.record({
      collectionStyle: fc.constantFrom("flow", "any"),
      indent: fc.constantFrom(2, 4),
      indentSeq: fc.boolean(),
      lineWidth: fc.constantFrom(20, 0),
      nullStr: fc.constantFrom("null", "~"),
    });
    const eol = fc.constantFrom("\n", "\r\n");
    const edit = fc.tuple(key, fc.option(value, { nil: undefined }));
    fc.assert(
      fc.property(
        map,
        map,
        layout,
        eol,
        edit,
        (outer, inner, options, lineBreak, [name, wanted]) => {
          const written = stringify({ m: inner, ...outer }, { version: "1.1", ...options });
          const before = `# top\n${written}# end\n`.replaceAll("\n", lineBreak);
          // The library sometimes writes what it cannot read.
          fc.pre(parseDocument(before).errors.length === 0);
          const expected = parse(before, { version: "1.1" });
          expected.m[name] = wanted;
          const after = set(before, ["m", name], wanted);
          expect(parse(after, { version: "1.1" })).toEqual(expected);
          expect(after).toMatch(/^# top\r?\n.*# end\r?\n$/s);
          expect(after.replaceAll(lineBreak, "")).not.toMatch(/[\r\n]/);
        },
      ),
      { seed: 2, numRuns: Number(process.env.PROPERTY_RUNS ?? 300) },
    );
  });
});

describe("the file", () => {
  let home;
  let file;
  const enable = () => openHermesConfig(home).change([{ path: ENABLED, value: ["x"] }]);
  beforeEach(async () => {
    home = await mkdtemp(join(tmpdir(), "hermes-config-"));
    file = join(home, "config.yaml");
  });
  afterEach(() => rm(home, { recursive: true }));

  it("is created, private, when it is missing", async () => {
    expect(await openHermesConfig(home).read()).toEqual({});
    await enable();
    expect((await stat(file)).mode & 0o777).toBe(0o600);
    expect(await readdir(home)).toEqual(["config.yaml"]);
  });

  it("keeps its BOM, its mode and the link to it", async () => {
    const real = join(home, "real.yaml");
    await writeFile(real, "\ufeffplugins:\n  enabled: []\n");
    await chmod(real, 0o640);
    await symlink("real.yaml", file);
    await enable();
    expect(await readFile(real, "utf8")).toBe("\ufeffplugins:\n  enabled: [x]\n");
    expect((await stat(real)).mode & 0o777).toBe(0o640);
    expect((await lstat(file)).isSymbolicLink()).toBe(true);
  });

  it.each([
    ["a: [secret\nb: 1\n", /line 2/],
    ["a: 1\n\t\nb: 2\n", /line 2 starts with a tab/],
    ["a: !important\n", /tag/],
    ["- a\n", /top level/],
    ["a: 1\n---\nb: 2\n", /several documents/],
    ["a: *nowhere\n", /alias/],
    ["# c\rplugins: {}\r", /carriage return/],
    [Buffer.from("\ufeffa: 1\n", "utf16le"), /UTF-8/],
  ])("is refused untouched when it cannot be read (%#)", async (contents, reason) => {
    await writeFile(file, contents);
    const error = await enable().catch((thrown) => thrown);
    expect(error.message).toMatch(reason);
    expect(error.message).not.toContain("secret");
    expect(await readFile(file)).toEqual(Buffer.from(contents));
  });

  it("gets all of the changes or none", async () => {
    await writeFile(file, "a: 1\n");
    const changes = [
      { path: ["b"], value: 2 },
      { path: ["a", "c"], value: 3 },
    ];
    await expect(openHermesConfig(home).change(changes)).rejects.toThrow("a is not a mapping");
    expect(await readFile(file, "utf8")).toBe("a: 1\n");
  });

  it("loses none of several changes made at once", async () => {
    const keys = ["a", "b", "c", "d"];
    await Promise.all(
      keys.map((key) => openHermesConfig(home).change([{ path: [key], value: 1 }])),
    );
    expect(Object.keys(await openHermesConfig(home).read()).sort()).toEqual(keys);
  });
});
