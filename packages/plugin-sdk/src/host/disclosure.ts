import { PRIVATE_KINDS } from "../hooks/fields.ts";
import { SERVICES } from "../services/table.ts";
import type { HookManifest, PluginManifest } from "./manifest.ts";
import type { ToolManifest } from "./tools.ts";

function describeTool({ name, description, ownerOnly, webhooks }: ToolManifest): string {
  const users = [ownerOnly && "owners only", webhooks && "also in webhook sessions"].filter(
    Boolean,
  );
  return `the tool ${name}${users.length > 0 ? ` (${users.join(", ")})` : ""}: ${description}`;
}

function describeHook({ hook, fields, tools = [], gate, onlyWith }: HookManifest): string {
  const closing = gate?.onlyWith ? `fails closed with ${gate.onlyWith}` : "fails closed";
  const gated = gate && (hook === "pre_tool_call" ? "gated tools" : closing);
  const scope = [...tools, onlyWith && `only with ${onlyWith}`, gated].filter(Boolean).join(", ");
  const paths = fields.map(({ path, kind }) => (PRIVATE_KINDS.includes(kind) ? `${path}*` : path));
  return `${hook}${scope && ` (${scope})`}: ${paths.join(", ") || "no fields"}`;
}

/** What a user is told before installing a plugin, as plain text. */
export function disclose(manifest: PluginManifest): string {
  const { name, observers, decisions, stores, sends } = manifest;
  // A tool's arguments are the model's words.
  const readsContent =
    !!manifest.tools?.length ||
    [...observers, ...decisions].some(({ fields }) =>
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
          ? `${manifest.tools?.length ? "Its tools' arguments and fields" : "Fields"} marked * can hold what was said, or other private data.`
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
        ...(manifest.tools ?? []).map(describeTool),
        ...(manifest.schedules ?? []).map(
          ({ name, cron = "as its settings say", description }) =>
            `the schedule ${name} (${cron})${description ? `: ${description}` : ""}`,
        ),
        ...Object.keys(manifest.skills).map((skill) => `the skill ${name}:${skill}`),
        ...(manifest.prompt ? ["a section of the system prompt"] : []),
        ...(manifest.cli ? [`the terminal command hermes ${name}`] : []),
        ...(manifest.page
          ? [`the dashboard tab ${manifest.page.title}, whose script runs with your login there`]
          : []),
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
        "What it logs or prints stays in node-plugins/logs, up to 1 MB, until it is removed.",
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
