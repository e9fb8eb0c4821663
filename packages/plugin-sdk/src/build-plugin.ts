import type { BaseContext } from "./context.ts";
import { PluginError } from "./errors.ts";
import { HOOKS, isHookName } from "./hooks/catalog.ts";
import { createPicker, fieldsAt } from "./hooks/events.ts";
import type { Gate } from "./hooks/gate.ts";
import { isDecidingHook } from "./hooks/verdicts.ts";
import { jsonSchemaOf } from "./host/json-schema.ts";
import {
  CONTRACT_VERSION,
  type Decision,
  type Filters,
  type Plugin,
  type PluginParts,
  type Subscription,
} from "./plugin.ts";
import { cronFault, cronOf } from "./schedule.ts";
import { SERVICE_NAMES } from "./services/table.ts";
import { suggest } from "./text/nearest.ts";

const DEFAULT_DEADLINE_MS = 3000;
// Hermes gives up on a hook after 30 s, and then blocks every tool for a minute.
const LONGEST_DEADLINE_MS = 25_000;
const LONGEST_PROMPT = 4000;
const KEBAB_CASE = /^[a-z][a-z0-9]*(-[a-z0-9]+)*$/;

interface LooseHandler extends Filters {
  reads?: readonly string[];
  deadlineMs?: number;
  gate?: Gate;
  onlyWith?: string;
  handle?: Subscription<BaseContext>["handle"];
  decide?: Subscription<BaseContext>["handle"];
}

type Check = (holds: boolean, fault: string) => asserts holds;

function checkerFor(name: unknown): Check {
  return (holds, fault) => {
    if (!holds) throw new PluginError("invalid_plugin", `${String(name)}: ${fault}`);
  };
}

const PLUGIN_KEYS = [
  ...[
    "name",
    "description",
    "privacy",
    "replaces",
    "files",
    "documents",
    "userFiles",
    "needs",
    "secrets",
  ],
  ...["settings", "checkSettings", "vitalSettings", "state", "skills", "prompt"],
  ...["hooks", "decisions", "commands", "tools", "schedules", "cli", "page", "worker"],
  ...["start", "lazyStart", "stop", "delivered", "uninstall"],
];
/** These belong in package.json, and do no harm here. */
const PACKAGE_KEYS = ["version", "author", "license", "homepage", "repository", "keywords"];
const HANDLER_KEYS = {
  handle: ["reads", "tools", "firstText", "handle"],
  decide: ["reads", "tools", "firstText", "decide", "deadlineMs", "gate", "onlyWith"],
};
const PART_KEYS = {
  privacy: ["stores", "sends"],
  cli: ["description", "run"],
  page: ["title", "script", "data"],
  worker: ["name", "label", "optIn", "run"],
  state: ["version", "schema", "initial", "migrate", "frozenItems", "omitInitial"],
};
const GATED_HOOKS = ["pre_tool_call", "transform_tool_result", "llm_execution"];
const GATE_KEYS = ["rules", "setting", "exempt", "knownTools", "onlyWith", "message"];
const TOOL_KEYS = ["description", "input", "ownerOnly", "webhooks", "deadlineMs", "run"];
const LONGEST_TOOL_DEADLINE_MS = 600_000;
const COMMAND_KEYS = ["description", "argumentHint", "formats", "ownerOnly", "run"];

function checkKeys(part: object | undefined, known: string[], where: string, check: Check): void {
  for (const key of Object.keys(part ?? {})) {
    if (known.includes(key) || PACKAGE_KEYS.includes(key)) continue;
    check(false, `${where} has no key "${key}"; ${suggest(key, known)}`);
  }
}

function subscribe(
  hook: string,
  handler: LooseHandler,
  method: "handle" | "decide",
  check: Check,
): Subscription<BaseContext> {
  check(isHookName(hook), `there is no hook "${hook}"; ${suggest(hook, Object.keys(HOOKS))}`);
  const { reads, tools, firstText, [method]: handle } = handler;
  check(typeof handle === "function", `${hook} needs a ${method} function`);
  checkKeys(handler, HANDLER_KEYS[method], hook, check);
  check(Array.isArray(reads), `${hook} needs a reads list naming the fields that it uses`);
  check(!tools || hook.includes("_tool_"), `${hook} cannot be filtered by tools`);
  check(!firstText || hook === "on_stream_delta", `${hook} cannot be filtered by firstText`);
  const named = (reads as readonly string[]).flatMap((path) => {
    const found = fieldsAt(hook, path);
    const known = Object.keys(HOOKS[hook].fields).join(", ");
    check(found.length > 0, `${hook} has no field "${path}"; use one of ${known}`);
    return found;
  });
  const fields = [...new Map(named.map((field) => [field.path, field])).values()];
  return { hook, fields, tools, firstText, pick: createPicker(fields), handle };
}

function subscribeToDecide(hook: string, handler: LooseHandler, check: Check): Decision {
  const subscription = subscribe(hook, handler, "decide", check);
  const { deadlineMs = DEFAULT_DEADLINE_MS, gate, onlyWith } = handler;
  check(isDecidingHook(hook), `${hook} takes no verdict; move it from decisions to hooks`);
  check(
    deadlineMs > 0 && deadlineMs <= LONGEST_DEADLINE_MS,
    `the deadlineMs of ${hook} must be between 1 and ${LONGEST_DEADLINE_MS}`,
  );
  check(!gate || GATED_HOOKS.includes(hook), `only ${GATED_HOOKS.join(", ")} can have a gate`);
  checkKeys(gate, GATE_KEYS, "a gate", check);
  check(!gate || !!gate.message, "a gate needs a message for the calls that it holds");
  return { ...subscription, hook, deadlineMs, gate, onlyWith };
}

function isKebabCase(name: unknown, longest: number): boolean {
  return typeof name === "string" && name.length <= longest && KEBAB_CASE.test(name);
}

/** Whether `name` can name a plugin: up to 64 lower-case letters, digits and inner hyphens. */
export function isPluginName(name: unknown): name is string {
  return isKebabCase(name, 64);
}

function checkNames(plugin: Plugin, check: Check): void {
  const rule = "lower-case letters, digits and inner hyphens";
  check(isPluginName(plugin.name), `a plugin's name is up to 64 ${rule}, such as stop-ledger`);
  check(typeof plugin.description === "string" && plugin.description !== "", "add a description");
  for (const [name, command] of Object.entries(plugin.commands ?? {})) {
    // Telegram's menu allows 32 characters, and Hermes cannot reach a name with an underscore.
    check(isKebabCase(name, 32), `the command "${name}" must be up to 32 ${rule}`);
    check(typeof command.run === "function", `the command "${name}" needs a run function`);
    checkKeys(command, COMMAND_KEYS, `the command "${name}"`, check);
  }
  for (const name of [...Object.keys(plugin.skills ?? {}), ...(plugin.replaces ?? [])]) {
    check(isPluginName(name), `the name "${name}" must be ${rule}`);
  }
  for (const name of Object.keys(plugin.secrets)) {
    check(/^[A-Z][A-Z0-9_]*$/.test(name), `the secret "${name}" must be in UPPER_SNAKE_CASE`);
  }
  for (const need of plugin.needs) {
    check(
      SERVICE_NAMES.includes(need),
      `there is no service "${need}"; use ${SERVICE_NAMES.join(", ")}`,
    );
  }
  check(
    !plugin.worker || /^[a-z][a-z0-9_]*$/.test(plugin.worker.name),
    "name the worker in snake_case",
  );
  check(
    (plugin.prompt?.length ?? 0) <= LONGEST_PROMPT,
    `cut the prompt to ${LONGEST_PROMPT} characters`,
  );
}

function checkActions({ tools = {}, schedules = {}, page }: Plugin, check: Check): void {
  check(
    !page || (!!page.title && typeof page.script === "string" && typeof page.data === "function"),
    "a page needs a title, its script as text and a data function",
  );
  for (const [name, tool] of Object.entries(tools)) {
    const { description, input, run, deadlineMs = 1 } = tool;
    const where = `the tool "${name}"`;
    checkKeys(tool, TOOL_KEYS, where, check);
    check(/^[a-z][a-z0-9_]{0,63}$/.test(name), `name ${where} in snake_case, within 64 characters`);
    check(
      !!description && typeof run === "function",
      `${where} needs a description and a run function`,
    );
    check(
      !!input && jsonSchemaOf(input).type === "object",
      `make the input of ${where} a z.object`,
    );
    check(
      deadlineMs > 0 && deadlineMs <= LONGEST_TOOL_DEADLINE_MS,
      `the deadlineMs of ${where} must be between 1 and ${LONGEST_TOOL_DEADLINE_MS}`,
    );
  }
  for (const [name, schedule] of Object.entries(schedules)) {
    const { cron, run } = schedule;
    const where = `the schedule "${name}"`;
    checkKeys(schedule, ["cron", "description", "run"], where, check);
    check(/^[a-zA-Z][\w-]{0,63}$/.test(name) && !(name in {}), `name ${where} with one word`);
    check(!!cron && typeof run === "function", `${where} needs a cron and a run function`);
    const fault = typeof cron === "string" ? cronFault(name, cronOf(schedule, {})) : undefined;
    check(!fault, `${fault}`);
  }
}

type Definition = PluginParts<BaseContext> &
  Partial<Pick<Plugin, "needs" | "secrets" | "state">> & {
    hooks?: Record<string, LooseHandler>;
    decisions?: Record<string, LooseHandler>;
  };

/** `definePlugin` without its types, which an author's editor may not have checked. */
export function buildPlugin(definition: Definition): Plugin {
  const { hooks = {}, decisions = {}, needs = [], secrets = {}, ...parts } = definition;
  const check = checkerFor(definition.name);
  checkKeys(definition, PLUGIN_KEYS, "a plugin", check);
  for (const [part, known] of Object.entries(PART_KEYS)) {
    checkKeys(definition[part as keyof typeof PART_KEYS], known, part, check);
  }
  const watched: Record<string, LooseHandler> = { ...hooks };
  // A host in another process counts "first" from a start only if it is told to watch for one.
  if (watched.on_stream_delta?.firstText) watched.on_stream_start ??= { reads: [], handle() {} };
  const plugin: Plugin = {
    ...parts,
    contract: CONTRACT_VERSION,
    needs,
    secrets,
    observers: Object.entries(watched).map(([hook, handler]) =>
      subscribe(hook, handler, "handle", check),
    ),
    decisions: Object.entries(decisions).map(([hook, handler]) =>
      subscribeToDecide(hook, handler, check),
    ),
  };
  checkNames(plugin, check);
  checkActions(plugin, check);
  return plugin;
}
