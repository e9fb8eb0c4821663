import type { HookName } from "../hooks/catalog.ts";
import type { ReadField } from "../hooks/events.ts";
import { isRecord } from "../hooks/fields.ts";
import type { Gate } from "../hooks/gate.ts";
import type { Decision, Filters, Plugin, SecretDeclaration } from "../plugin.ts";
import type { ServiceName } from "../services/table.ts";
import { jsonSchemaOf } from "./json-schema.ts";
import { type ToolManifest, toolsOf } from "./tools.ts";

export interface HookManifest extends Filters {
  hook: HookName;
  fields: readonly ReadField[];
  /** Present for a decision. */
  deadlineMs?: number;
  gate?: Gate;
  onlyWith?: string;
}

export interface SettingManifest {
  /** A JSON Schema type, if it has just one. */
  type?: string;
  default?: unknown;
  description?: string;
  required: boolean;
}

/** Everything that a plugin declares, as JSON. */
export interface PluginManifest {
  contract: number;
  name: string;
  description: string;
  needs: readonly ServiceName[];
  observers: HookManifest[];
  decisions: HookManifest[];
  commands: { name: string; description: string; argumentHint?: string }[];
  /** Absent, like `schedules`, if the plugin has none. */
  tools?: ToolManifest[];
  /** `cron` is absent where the settings give it. */
  schedules?: { name: string; cron?: string; description?: string }[];
  /** Present if its `start` must not wait for an event. */
  startsWithHost?: true;
  settings: Record<string, SettingManifest>;
  secrets: Readonly<Record<string, SecretDeclaration>>;
  skills: NonNullable<Plugin["skills"]>;
  prompt?: string;
  cli?: { description: string };
  page?: { title: string; script: string };
  worker?: { name: string; label: string; optIn?: boolean };
  hasState: boolean;
  stores: readonly string[];
  sends: readonly string[];
  replaces: readonly string[];
  userFiles: readonly string[];
  /** Absent if the plugin declares none. */
  files?: readonly string[];
}

function describeHook({
  hook,
  fields,
  tools,
  firstText,
  deadlineMs,
  gate,
  onlyWith,
}: Plugin["observers"][number] &
  Partial<Pick<Decision, "deadlineMs" | "gate" | "onlyWith">>): HookManifest {
  return { hook, fields, tools, firstText, deadlineMs, gate, onlyWith };
}

function describeSettings({ settings }: Plugin): PluginManifest["settings"] {
  const { properties, required } = settings
    ? jsonSchemaOf(settings)
    : ({} as Record<string, unknown>);
  return Object.fromEntries(
    Object.entries(isRecord(properties) ? properties : {}).map(([name, schema]) => {
      const { type, default: fallback, description } = schema as Partial<SettingManifest>;
      const isRequired = Array.isArray(required) && required.includes(name);
      return [
        name,
        {
          type: typeof type === "string" ? type : undefined,
          default: fallback,
          description,
          required: isRequired,
        },
      ];
    }),
  );
}

export function describePlugin(plugin: Plugin): PluginManifest {
  const { contract, name, description, needs, secrets, prompt, cli, page, worker } = plugin;
  return {
    contract,
    name,
    description,
    needs,
    observers: plugin.observers.map(describeHook),
    decisions: plugin.decisions.map(describeHook),
    commands: Object.entries(plugin.commands ?? {}).map(
      ([name, { description, argumentHint }]) => ({ name, description, argumentHint }),
    ),
    tools: plugin.tools && toolsOf([plugin]),
    schedules:
      plugin.schedules &&
      Object.entries(plugin.schedules).map(([name, { cron, description }]) => ({
        name,
        cron: typeof cron === "string" ? cron : undefined,
        description,
      })),
    startsWithHost: plugin.start && !plugin.lazyStart ? true : undefined,
    settings: describeSettings(plugin),
    secrets,
    skills: plugin.skills ?? {},
    prompt,
    cli: cli && { description: cli.description },
    page: page && { title: page.title, script: page.script },
    worker: worker && { name: worker.name, label: worker.label, optIn: worker.optIn },
    hasState: plugin.state !== undefined,
    stores: plugin.privacy?.stores ?? [],
    sends: plugin.privacy?.sends ?? [],
    replaces: plugin.replaces ?? [],
    userFiles: plugin.userFiles ?? [],
    files: plugin.files,
  };
}
