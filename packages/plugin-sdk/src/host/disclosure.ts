import { PRIVATE_KINDS } from "../hooks/fields.ts";
import { SERVICES } from "../services/table.ts";
import type { HookManifest, PluginManifest } from "./manifest.ts";

function describeHook({ hook, fields, tools, gate }: HookManifest): string {
  const scope = [...(tools ?? []), ...(gate ? ["gated tools"] : [])].join(", ");
  const paths = fields.map(({ path, kind }) => (PRIVATE_KINDS.includes(kind) ? `${path}*` : path));
  return `${hook}${scope && ` (${scope})`}: ${paths.join(", ") || "no fields"}`;
}

/** What a user is told before installing a plugin, as plain text. */
export function disclose(manifest: PluginManifest): string {
  const { name, observers, decisions, stores, sends } = manifest;
  const readsContent = [...observers, ...decisions].some(({ fields }) =>
    fields.some(({ kind }) => PRIVATE_KINDS.includes(kind)),
  );
  const undescribed = manifest.hasState
    ? "A state file, which its author has not described."
    : "Nothing declared.";
  const sections: [string, readonly string[]][] = [
    ["Watches", observers.map(describeHook)],
    ["Can change", decisions.map(describeHook)],
    [
      "Content",
      [
        readsContent
          ? "Fields marked * can hold what was said, or other private data."
          : "It is handed no message text.",
      ],
    ],
    ["May", manifest.needs.map((need) => SERVICES[need]?.may ?? `use ${need}`)],
    [
      "Secrets",
      Object.entries(manifest.secrets).map(([key, { description }]) => `${key}: ${description}`),
    ],
    [
      "Adds",
      [
        ...manifest.commands.map((command) => `the command /${command.name}`),
        ...Object.keys(manifest.skills).map((skill) => `the skill ${name}:${skill}`),
        ...(manifest.prompt ? ["a section of the system prompt"] : []),
        ...(manifest.cli ? [`the terminal command hermes ${name}`] : []),
        ...(manifest.worker ? [`the background service ${manifest.worker.name}`] : []),
      ],
    ],
    [`Keeps, in plugin-data/${name}`, stores.length > 0 ? stores : [undescribed]],
    ["Sends", sends.length > 0 ? sends : ["Nothing declared."]],
    [
      "Runs",
      [
        "In one background Node process that these plugins share, with your user's rights and no sandbox.",
        "It is told which chat, user and session each event belongs to.",
      ],
    ],
  ];
  const lines = sections
    .filter(([, items]) => items.length > 0)
    .flatMap(([heading, items]) => [`  ${heading}:`, ...items.map((item) => `    ${item}`)]);
  // A stranger's package writes these words, so they may not move the cursor or add lines.
  return [`${name}: ${manifest.description}`, ...lines]
    .map((line) => line.replace(/\p{Cc}/gu, " "))
    .join("\n");
}
