import type { Plugin } from "@hermes/plugin-sdk";
import { describePlugin, disclose } from "@hermes/plugin-sdk/host";
import { code, fenced, paragraphs, table } from "./markdown.ts";
import { keyOf, settingsOf } from "./settings.ts";

const START = "<!-- declaration:start (written by npm run docs) -->";
const END = "<!-- declaration:end -->";
const BLOCK = /<!-- declaration:start[\s\S]*?<!-- declaration:end -->/;

function declarationBlock(plugin: Plugin): string {
  const rows = settingsOf(plugin)
    .filter(keyOf)
    .map(({ path, type, fallback }) => [
      code(path),
      type,
      /^(?:required)?$/.test(fallback) ? fallback : code(fallback),
    ]);
  return paragraphs(
    START,
    "## Declaration",
    "`hermes-plugins add` shows this before it installs the plugin:",
    fenced("text", disclose(describePlugin(plugin))),
    rows.length > 0 ? table(["Setting", "Type", "Default"], rows) : "It has no settings.",
    END,
  );
}

/** The README with a current declaration block. A first one goes before the credit. */
export function withDeclaration(readme: string, plugin: Plugin): string {
  const block = declarationBlock(plugin);
  if (BLOCK.test(readme)) return readme.replace(BLOCK, () => block);
  const at = readme.search(/^## Credit/m);
  return at < 0 ? `${readme}\n${block}\n` : `${readme.slice(0, at)}${block}\n\n${readme.slice(at)}`;
}

/** The commands, settings and secrets that the README's own words never name. */
export function undocumented(readme: string, plugin: Plugin): string[] {
  const words = new Set(readme.replace(BLOCK, "").match(/\/?[\w-]+/g));
  return [
    ...Object.keys(plugin.commands ?? {}).map((command) => `/${command}`),
    ...settingsOf(plugin).flatMap((setting) => keyOf(setting) ?? []),
    ...Object.keys(plugin.secrets),
  ].filter((name) => !words.has(name));
}
