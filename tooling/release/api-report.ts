import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Plugin } from "@hermes/plugin-sdk";
import { COMMANDS, HOME_OPTIONS } from "../../packages/cli/src/command-table.ts";
import type { Option } from "../../packages/cli/src/invocation.ts";
import { root } from "../workspace.mjs";
import { typeReports } from "./api-types.ts";
import { fenced, GENERATED_NOTE, paragraphs } from "./markdown.ts";
import type { LoadedPackage } from "./packages.ts";
import { type Page, textOf } from "./pages.ts";
import { settingsOf } from "./settings.ts";

export const API_FOLDER = join(root, "docs", "api");

function optionLines(command: string, options: Record<string, Option> = {}): string[] {
  return Object.entries(options).flatMap(([name, { value, short, multiple }]) =>
    [`--${name}`, ...(short ? [`-${short}`] : [])].map(
      (flag) => `${command} ${flag}${value ? " <value>" : ""}${multiple ? " (repeatable)" : ""}`,
    ),
  );
}

function commandLine(): string[] {
  return [
    ...optionLines("<any>", HOME_OPTIONS),
    ...Object.entries(COMMANDS).flatMap(([name, { count, options }]) => [
      `${name}: ${count.join(" to ")} operands`,
      ...optionLines(name, options),
    ]),
  ];
}

function pluginSurface(plugin: Plugin): string[] {
  return [
    `plugin ${plugin.name}, contract ${plugin.contract}`,
    ...Object.entries(plugin.commands ?? {}).flatMap(([name, { argumentHint, formats = [] }]) => [
      `command /${name} ${argumentHint ?? ""}`.trim(),
      ...formats.map((format) => `command /${name} --${format}`),
    ]),
    ...(plugin.cli ? [`terminal command ${plugin.name}`] : []),
    ...(plugin.worker ? [`worker ${plugin.worker.name}`] : []),
    ...Object.keys(plugin.skills ?? {}).map((skill) => `skill ${skill}`),
    ...Object.entries(plugin.secrets).map(
      ([name, { required }]) => `secret ${name}${required ? " = required" : ""}`,
    ),
    ...settingsOf(plugin).map(({ path, type, fallback, limits }) =>
      [`setting ${path}: ${type}${fallback && ` = ${fallback}`}`, ...limits].join("; "),
    ),
    ...(plugin.state ? [`state version ${plugin.state.version}`] : []),
  ];
}

function surface({ name, manifest, plugin, host }: LoadedPackage): string[] {
  const { hooks = [], services = [], features = [], watchOnly = [] } = host ?? {};
  return [
    ...Object.keys(manifest.bin ?? {}).map((program) => `program ${program}`),
    ...(name === "cli" ? commandLine() : []),
    ...(plugin ? pluginSurface(plugin) : []),
    ...[...hooks, ...services, ...features].map((ability) => `supplies ${ability}`),
    ...watchOnly.map((hook) => `ignores the verdict of ${hook}`),
  ];
}

/** One page for each package, from its built declarations and from what its source declares. */
export function apiPages(packages: LoadedPackage[], folder = API_FOLDER): Page[] {
  const types = typeReports(packages);
  return packages.map((each, index) => {
    const lines = surface(each);
    const text = paragraphs(
      `# Public API of ${each.manifest.name}`,
      GENERATED_NOTE,
      lines.length > 0 && fenced("text", lines.join("\n")),
      types[index],
    );
    return { file: join(folder, `${each.name}.md`), text: `${text}\n` };
  });
}

/** Each line with the heading and declarations around it, so that a moved member counts as lost. */
function placedLines(text: string): Set<string> {
  let heading = "";
  let parents: string[] = [];
  const placed = text.split("\n").map((line) => {
    if (line.startsWith("## ")) heading = line.slice(3);
    const depth = Math.floor(Math.max(line.search(/\S/), 0) / 4);
    parents = [...parents.slice(0, depth), line.trim()];
    return /^(?:```|#|[\s});>]*$)/.test(line) ? "" : [heading, ...parents].join(" ").trim();
  });
  return new Set(placed.filter(Boolean));
}

/** How a page differs from the committed one. A changed line is both lost and gained. */
export function apiChanges({ file, text }: Page): { lost: string[]; gained: string[] } {
  const [before, after] = [placedLines(textOf(file)), placedLines(text)];
  return {
    lost: [...before].filter((line) => !after.has(line)),
    gained: [...after].filter((line) => !before.has(line)),
  };
}

/** Why the committed reports in `folder` do not describe `pages`; nothing if they do. */
export function apiProblems(pages: Page[], folder = API_FOLDER): string[] {
  const orphans = (existsSync(folder) ? readdirSync(folder) : [])
    .map((name) => join(folder, name))
    .filter((file) => !pages.some((page) => page.file === file))
    .map((file) => `${file}: BREAKING: its package is gone`);
  const changed = pages
    .filter(({ file, text }) => textOf(file) !== text)
    .map((page) => {
      const { lost, gained } = apiChanges(page);
      const advice =
        lost.length > 0
          ? 'BREAKING: part of the public API was removed or changed; see "The API report" in docs/releasing.md'
          : 'out of date; run "npm run docs"';
      return [
        `${page.file}: ${advice}`,
        ...lost.map((line) => `  - ${line}`),
        ...gained.slice(0, 20).map((line) => `  + ${line}`),
      ].join("\n");
    });
  return [...orphans, ...changed];
}
