import type { Plugin } from "@hermes/plugin-sdk";
import type { HostDeclaration } from "@hermes/plugin-sdk/host";
import { SERVICES } from "../../packages/plugin-sdk/src/services/table.ts";
import { code, paragraphs, table } from "./markdown.ts";
import type { LoadedPackage } from "./packages.ts";

const BLOCK = /(<!-- table:start[^\n]*-->)[\s\S]*?(<!-- table:end -->)/;
const IN_AGENTS = [
  "stop-ledger",
  "error-ledger",
  "stream-speed",
  "usage-ledger",
  "aux-ledger",
  "command-ledger",
  "thumbs-fix",
];

/** By host package, in the table's order: the files in `tests/hosts` and the plugins that each exercises. */
export const RUNS: Record<string, Record<string, string[]>> = {
  "host-hermes": {
    "ledgers.test.ts": [
      "approval-ledger",
      "aux-ledger",
      "command-ledger",
      "error-ledger",
      "stop-ledger",
      "stream-speed",
      "voice-ledger",
    ],
    "thumbs-fix.test.ts": ["thumbs-fix", "reaction-feedback", "reaction-ledger"],
    "usage-ledger.test.ts": ["usage-ledger"],
    "overview.test.ts": ["overview", "tool-ledger"],
    "otel-export.test.ts": ["otel-export"],
    "decision-brief.test.ts": ["decision-brief"],
    "voice-memo.test.ts": ["voice-memo"],
    "github-mentions.test.ts": ["github-mentions"],
  },
  "host-ai-sdk": { "embedding.test.ts": ["stream-speed"], "otel-export.test.ts": ["otel-export"] },
  "host-telegram": {
    "telegram.test.ts": [
      "thumbs-fix",
      "reaction-feedback",
      "reaction-ledger",
      "voice-memo",
      "decision-brief",
      "stop-ledger",
      "stream-speed",
    ],
  },
  "host-pi": { "support/agent-suite.ts": IN_AGENTS },
  "host-openclaw": { "support/agent-suite.ts": IN_AGENTS },
};

const CAPABILITIES = ["tools", "schedules", "transform_tool_result", "llm_execution", "ledgers"];

/** The SDK itself lends some services, and runs the schedules of every resident host. */
function supplies({ hooks, services, features }: HostDeclaration, ability: string): boolean {
  const builtIn = Object.entries(SERVICES).flatMap(([name, { isBuiltIn }]) =>
    isBuiltIn ? name : [],
  );
  const implied = features.includes("resident") ? ["schedules"] : [];
  return [...hooks, ...services, ...features, ...builtIn, ...implied].includes(ability);
}

/** What the plugin declares and the host does not, and whether any of its hooks is left. */
export function compare(
  plugin: Plugin,
  host: HostDeclaration,
): { lacks: string[]; fit: "all" | "part" | "none" } {
  const hooks = new Set([...plugin.observers, ...plugin.decisions].map(({ hook }) => hook));
  const unfired = [...hooks].filter((hook) => !host.hooks.includes(hook));
  const acts = (["tools", "schedules"] as const).filter(
    (key) => Object.keys(plugin[key] ?? {}).length > 0,
  );
  const lacks: string[] = [
    ...unfired,
    ...[...plugin.needs, ...acts].filter((ability) => !supplies(host, ability)),
  ];
  if (lacks.length === 0) return { lacks, fit: "all" };
  return { lacks, fit: unfired.length === hooks.size ? "none" : "part" };
}

/** The page with current tables between its markers. */
export function withHostTable(page: string, packages: LoadedPackage[]): string {
  const order = Object.keys(RUNS);
  const place = (name: string): number =>
    order.includes(name) ? order.indexOf(name) : order.length;
  const hosts = packages
    .flatMap(({ name, host }) => (host ? { folder: name, host } : []))
    .sort((one, other) => place(one.folder) - place(other.folder));
  // A host that runs no turns, as MCP, would only fill these tables with "none".
  const agents = hosts.filter(({ host }) => host.hooks.includes("pre_llm_call"));
  const plugins = packages.flatMap(({ plugin }) => plugin ?? []);
  const rows = plugins.map((plugin) => [
    `[${plugin.name}](../packages/${plugin.name}/README.md)`,
    ...agents.map(({ folder, host }) => {
      const wasRun = Object.values(RUNS[folder] ?? {})
        .flat()
        .includes(plugin.name);
      return compare(plugin, host).fit + (wasRun ? ", **run**" : "");
    }),
  ]);
  const gaps = plugins.flatMap((plugin) => {
    const byLack = new Map<string, string[]>();
    for (const { host } of agents) {
      const lack = compare(plugin, host).lacks.map(code).join(", ");
      if (lack) byLack.set(lack, [...(byLack.get(lack) ?? []), host.name]);
    }
    return [...byLack].map(([lack, names]) => [plugin.name, names.join(", "), lack]);
  });
  const abilities = CAPABILITIES.map((ability) => [
    code(ability),
    ...hosts.map(({ host }) => (supplies(host, ability) ? "yes" : "no")),
  ]);
  const tables = [
    table(["Plugin", ...agents.map(({ host }) => host.name)], rows),
    "## What a plugin can do where",
    table(["Capability", ...hosts.map(({ host }) => host.name)], abilities),
    "## What is missing where",
    table(["Plugin", "Host", "Not supplied"], gaps),
  ];
  return page.replace(BLOCK, (_, start, end) => paragraphs(start, ...tables, end));
}
