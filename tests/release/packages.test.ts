import { existsSync, readdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { definePlugin } from "@hermes/plugin-sdk";
import { describe, expect, it } from "vitest";
import * as z from "zod";
import { loadPackages } from "../../tooling/release/packages.ts";
import { sourcePages, textOf } from "../../tooling/release/pages.ts";
import { undocumented, withDeclaration } from "../../tooling/release/readme.ts";
import { root } from "../../tooling/workspace.mjs";

const packages = await loadPackages();
const plugins = packages.filter(({ plugin }) => plugin);
const SDK = "@hermes/plugin-sdk";

describe.each(packages)("$name", ({ name, folder, manifest, plugin, host }) => {
  it("has a manifest that can be published", () => {
    expect(manifest).toMatchObject({
      name: `@hermes/${name}`,
      version: expect.stringMatching(/^\d+\.\d+\.\d+/),
      description: expect.stringMatching(/\w/),
      license: "MIT",
      type: "module",
      engines: { node: expect.stringMatching(/^>=\d/) },
      keywords: expect.arrayContaining(["hermes-plugin"]),
      files: expect.arrayContaining(["dist"]),
      exports: { "./package.json": "./package.json" },
    });
    const { private: isPrivate, scripts } = manifest;
    expect(
      isPrivate ?? scripts.preinstall ?? scripts.install ?? scripts.postinstall,
    ).toBeUndefined();
  });

  it("has the project's licence, a README and a note for its first release", () => {
    expect(textOf(join(folder, "LICENSE"))).toBe(textOf(join(root, "LICENSE")));
    expect(textOf(join(folder, "README.md")).split("\n")[0]).toBe(`# ${manifest.name}`);
    const pending = readdirSync(join(root, ".changeset")).map((file) =>
      textOf(join(root, ".changeset", file)),
    );
    expect([textOf(join(folder, "CHANGELOG.md")), ...pending].join()).toContain(manifest.name);
  });

  if (name === "cli" || name === "plugin-sdk") return;

  it("is a plugin, a host, the report or a store, and shares the user's copy of the SDK", () => {
    expect(!!(plugin ?? host)).toBe(!["report", "store-postgres"].includes(name));
    expect(manifest.peerDependencies[SDK]).toMatch(/^workspace:\^/);
    expect(manifest.dependencies?.[SDK]).toBeUndefined();
  });
});

it("has no package that brings PostgreSQL's store or its driver with it", () => {
  const bringing = packages.filter(({ manifest }) =>
    Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }).some((each) =>
      ["pg", "@hermes/store-postgres"].includes(each),
    ),
  );
  expect(bringing.map(({ name }) => name)).toEqual(["store-postgres"]);
});

describe.each(plugins)("the plugin $name", ({ name, folder, manifest, plugin }) => {
  const readme = textOf(join(folder, "README.md"));

  it("has its package's name and brings no other package of ours", () => {
    const needed = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
    expect(plugin.name).toBe(name);
    const ours = name === "overview" ? ["@hermes/report", SDK] : [SDK];
    expect(needed.filter((each) => each.startsWith("@hermes/"))).toEqual(ours);
  });

  it("has a README with the install line, some output and a credit", () => {
    const ownWords = readme.split("<!-- declaration:start")[0];
    expect(readme).toContain(`hermes-plugins add ${name}`);
    expect(ownWords).toMatch(/\n\n`{3,}(?:text|markdown|md|diff)?\n/);
    expect(readme).toMatch(/^## Credit\n\n\S/m);
  });

  it("documents every command, setting and secret", () => {
    expect(undocumented(readme, plugin)).toEqual([]);
  });
});

it.each(sourcePages(packages).map((page) => [relative(root, page.file), page] as const))(
  "%s is current",
  (_, { file, text }) => {
    expect(textOf(file), 'run "npm run docs"').toBe(text);
  },
);

it.each(plugins)(
  "docs/stored-data.md lists the rows and the state of $name",
  ({ name, plugin }) => {
    const rows = textOf(join(root, "docs", "stored-data.md"))
      .split("\n")
      .filter((line) => line.startsWith(`| ${name} |`));
    const files = plugin.privacy?.stores?.join(" ").match(/[\w-]+\.jsonl/g) ?? [];
    const expected = [
      ...files.map((file) => `\`${file}\``),
      ...(plugin.state ? [`\`plugin-state.json\` | ${plugin.state.version} |`] : []),
    ];
    expect(expected.filter((part) => !rows.join().includes(part))).toEqual([]);
  },
);

it("links only to files that exist", () => {
  const pages = [root, join(root, "docs"), ...packages.map(({ folder }) => folder)].flatMap(
    (folder) =>
      readdirSync(folder)
        .filter((name) => name.endsWith(".md"))
        .map((name) => join(folder, name)),
  );
  const broken = pages.flatMap((page) => {
    const prose = textOf(page).replace(/```[\s\S]*?```|`[^`\n]*`/g, "");
    return [...prose.matchAll(/\]\((?!\w+:)([^)#\s]+)/g)]
      .filter(([, target]) => !existsSync(join(dirname(page), target)))
      .map(([, target]) => `${relative(root, page)}: ${target}`);
  });
  expect(broken).toEqual([]);
});

describe("the README checks", () => {
  const sample = (reads: ("model" | "user_message")[], limit = 3) =>
    definePlugin({
      name: "sample",
      description: "Costs $& and $1",
      settings: z.object({ rules: z.array(z.object({ limit: z.number().default(limit) })) }),
      secrets: { SAMPLE_TOKEN: { description: "A token" } },
      hooks: { pre_llm_call: { reads, handle() {} } },
      commands: { tally: { description: "Counts", run: () => "" } },
    });
  const readme = withDeclaration("# Sample\n\n## Credit\n\nNobody.\n", sample(["model"]));

  it("notice a newly read field or another default, and nothing else", () => {
    expect(withDeclaration(readme, sample(["model"]))).toBe(readme);
    expect(withDeclaration(readme, sample(["user_message"]))).toContain("user_message*");
    expect(withDeclaration(readme, sample(["model"], 4))).toContain(
      "`rules[].limit` | number | `4`",
    );
  });

  it("do not count the generated block, or a longer word, as documentation", () => {
    expect(undocumented(`${readme} /tally-all limits rules`, sample([]))).toEqual([
      "/tally",
      "limit",
      "SAMPLE_TOKEN",
    ]);
  });
});
