import { join } from "node:path";
import { expect, it } from "vitest";
import { compare, RUNS } from "../../tooling/release/host-table.ts";
import { loadPackages } from "../../tooling/release/packages.ts";
import { textOf } from "../../tooling/release/pages.ts";
import { root } from "../../tooling/workspace.mjs";

const packages = await loadPackages();
const find = (wanted: string) => packages.find(({ name }) => name === wanted);

it("marks as run only plugins that the host's test names", () => {
  const unfounded = Object.values(RUNS)
    .flatMap((files) => Object.entries(files))
    .flatMap(([file, names]) => {
      const text = textOf(join(root, "tests", "hosts", file));
      return names
        .filter((name) => !find(name) || !text.includes(name))
        .map((name) => `${file}: ${name}`);
    });
  expect(unfounded).toEqual([]);
});

it.each([
  ["stop-ledger", "all"],
  ["thumbs-fix", "part"],
])("finds that Pi supplies %s with %s of its needs", (name, fit) => {
  expect(compare(find(name).plugin, find("host-pi").host).fit).toBe(fit);
});

it("says none when no hook is left", () => {
  const host = { ...find("host-pi").host, hooks: [] };
  expect(compare(find("stop-ledger").plugin, host)).toEqual({
    lacks: ["agent_loop_stopped"],
    fit: "none",
  });
});

it.each([
  ["host-pi", "index.js"],
  ["host-openclaw", "index.js"],
  ["host-openclaw", "openclaw.plugin.json"],
])("the README of %s shows the %s that its tests run", (name, file) => {
  const { folder } = find(name);
  const example = textOf(join(folder, "example", file));
  expect(textOf(join(folder, "README.md"))).toContain(`\n${example}\`\`\``);
  expect(example).not.toBe("");
});
