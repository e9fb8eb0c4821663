import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { definePlugin } from "@hermes/plugin-sdk";
import { beforeAll, expect, it } from "vitest";
import * as z from "zod";
import { apiPages, apiProblems } from "../../tooling/release/api-report.ts";
import { readPackage } from "../../tooling/release/packages.ts";
import { promisedNames, unkeptPromises } from "../../tooling/release/released.ts";
import { useFolders } from "../cli/support.ts";

const folder = useFolders();
const INDEX = `import type { Options } from "./options.js";
export declare function open(path: string, options?: Options): void;
export declare function close(): void;
`;
const OPTIONS = "export interface Options {\n    mode: number;\n    flush?: boolean;\n}";
const plugin = (command: string, setting: string) =>
  definePlugin({
    name: "sample",
    description: "A sample",
    settings: z.object({ [setting]: z.number().default(1) }),
    commands: { [command]: { description: "Counts", run: () => "" } },
  });

const RELEASES = {
  first: {},
  moved: {
    index: `/** Now with a comment. */\n${INDEX.replace("options.js", "chunk-B7x.js")}`,
    file: "chunk-B7x",
  },
  added: { index: `${INDEX}export declare const LIMIT: number;` },
  removed: { index: INDEX.replace(/.*close.*/, "") },
  signature: { index: INDEX.replace("path: string", "path: URL") },
  unexported: { options: OPTIONS.replace("flush?", "flush") },
  command: { declared: plugin("count", "limit") },
  setting: { declared: plugin("tally", "most") },
};
let reports: string;
let pages;

beforeAll(() => {
  reports = folder({}).path;
  const packages = Object.values(RELEASES).map(
    ({ index = INDEX, options = OPTIONS, file = "options", declared }) => {
      const manifest = { name: "sample", type: "module", exports: { ".": "./dist/index.js" } };
      const { path } = folder({
        "package.json": JSON.stringify(manifest),
        "dist/index.d.ts": index,
        [`dist/${file}.d.ts`]: options,
      });
      return { ...readPackage(path), name: "sample", plugin: declared ?? plugin("tally", "limit") };
    },
  );
  const written = apiPages(packages, reports);
  pages = Object.fromEntries(Object.keys(RELEASES).map((name, at) => [name, written[at]]));
  writeFileSync(join(reports, "sample.md"), pages.first.text);
});

it.each(["first", "moved"])("passes the same API, wherever its types are kept: %s", (release) => {
  expect(apiProblems([pages[release]], reports)).toEqual([]);
});

it("asks for a new report after an addition", () => {
  expect(apiProblems([pages.added], reports).join()).toMatch(/out of date.*\n {2}\+ .*LIMIT/);
});

it.each([
  ["removed", "export function close(): void;"],
  ["signature", "export function open(path: string, options?: Options): void;"],
  ["unexported", "interface Options { flush?: boolean;"],
  ["command", "command /tally"],
  ["setting", "setting limit: number = 1"],
])("fails on a breaking change: %s", (release, lost) => {
  const [heading, line] = apiProblems([pages[release]], reports).join().split("\n");
  expect(heading).toContain("BREAKING");
  expect(line).toMatch(/^ {2}- /);
  expect(line).toContain(lost);
});

it("fails when a package is gone", () => {
  expect(apiProblems([], reports).join()).toContain("BREAKING: its package is gone");
});

it.each([
  ["added", []],
  ["signature", []],
  ["removed", ["export close from sample"]],
  ["command", ["command /tally"]],
  ["setting", ["setting limit"]],
])("refuses to lose a released name, whatever the committed report says: %s", (release, lost) => {
  const released = { sample: promisedNames(pages.first.text) };
  expect(unkeptPromises([pages[release]], released)).toEqual(
    lost.map((name) => expect.stringContaining(`sample no longer has the released ${name};`)),
  );
});
