import type * as z from "@hermes/plugin-sdk/zod";
import type { BaseContext, Context, DecisionExtras } from "./context.ts";
import { PluginError } from "./errors.ts";
import { HOOKS, type HookName, isHookName } from "./hooks/catalog.ts";
import { createPicker, type EventWith, type FieldPath, fieldsAt } from "./hooks/events.ts";
import type { Gate } from "./hooks/gate.ts";
import { type DecidingHook, isDecidingHook, type Verdicts } from "./hooks/verdicts.ts";
import {
  type Awaitable,
  CONTRACT_VERSION,
  type Decision,
  type Filters,
  type Plugin,
  type PluginParts,
  type SecretDeclaration,
  type SettingProblem,
  type Subscription,
} from "./plugin.ts";
import { SERVICE_NAMES, type ServiceName } from "./services/table.ts";
import type { StateDefinition } from "./storage/state.ts";
import { suggest } from "./text/nearest.ts";

const DEFAULT_DEADLINE_MS = 3000;
// Hermes gives up on a hook after 30 s, and then blocks every tool for a minute.
const LONGEST_DEADLINE_MS = 25_000;
const LONGEST_PROMPT = 4000;
const KEBAB_CASE = /^[a-z][a-z0-9]*(-[a-z0-9]+)*$/;

type Item<List> = List extends readonly (infer Element)[] ? Element : never;

/** The fields that each hook reads. */
export type Reads<Hook extends HookName = HookName> = { [H in Hook]?: readonly FieldPath<H>[] };

export type Observers<R, C> = {
  [H in keyof R]: Filters & {
    /** The only fields that the handler is given. */
    reads: R[H];
    handle(event: EventWith<H & HookName, Item<R[H]>>, ctx: C): Awaitable<void>;
  };
};

export type Decisions<R, C> = {
  [H in keyof R]: Filters & {
    reads: R[H];
    /** How long the host waits before it goes on as if the plugin were absent. Default 3,000. */
    deadlineMs?: number;
    /** For `pre_tool_call`. The tools that its rules name are added to `tools`. */
    gate?: Gate;
    decide(
      event: EventWith<H & HookName, Item<R[H]>>,
      ctx: C & DecisionExtras,
    ): Awaitable<Verdicts[H & DecidingHook] | undefined>;
  };
};

/** Refuses any other key, which TypeScript lets pass beside a valid one. */
export type Only<Given, Known> = NoInfer<{ [K in Exclude<keyof Given, Known>]: never }>;

type ContextOf<Needs extends ServiceName, Settings, State, Secrets extends string> = NoInfer<
  Context<{ needs: Needs; settings: Settings; state: State; secrets: Secrets }>
>;

export interface PluginDefinition<
  Needs extends ServiceName,
  Settings,
  State,
  Secrets extends string,
  Watched,
  Decided,
> extends PluginParts<ContextOf<Needs, Settings, State, Secrets>> {
  /** The services that `ctx` offers. */
  needs?: readonly Needs[];
  /** Give every setting a default and a `.describe()`. */
  settings?: z.ZodType<Settings>;
  /** Finds mistakes that the schema allows. The owner is told, and `doctor` lists them. */
  checkSettings?(settings: NoInfer<Settings>): readonly SettingProblem[];
  state?: StateDefinition<State>;
  /** Environment secrets that `ctx.secrets` offers. */
  secrets?: Record<Secrets, SecretDeclaration>;
  /**
   * Hooks that it watches. The host never waits for these. A plugin's handlers run one at a
   * time, in the order of the events, so put slow work in `ctx.background`. One that takes over
   * a minute is reported as stuck, and the next starts beside it.
   */
  hooks?: Observers<Watched, ContextOf<Needs, Settings, State, Secrets>> & Only<Watched, HookName>;
  /** Hooks whose outcome it decides. The host waits, up to the deadline. */
  decisions?: Decisions<Decided, ContextOf<Needs, Settings, State, Secrets>> &
    Only<Decided, DecidingHook>;
}

interface LooseHandler extends Filters {
  reads?: readonly string[];
  deadlineMs?: number;
  gate?: Gate;
  handle?: Subscription<BaseContext>["handle"];
  decide?: Subscription<BaseContext>["handle"];
}

type Check = (holds: boolean, fault: string) => asserts holds;

function checkerFor(name: unknown): Check {
  return (holds, fault) => {
    if (!holds) throw new PluginError("invalid_plugin", `${String(name)}: ${fault}`);
  };
}

const PLUGIN_KEYS: Record<keyof PluginDefinition<never, never, never, never, never, never>, 1> = {
  ...{ name: 1, description: 1, privacy: 1, replaces: 1, files: 1, userFiles: 1, skills: 1 },
  ...{ prompt: 1, commands: 1, cli: 1, worker: 1, start: 1, stop: 1, delivered: 1, uninstall: 1 },
  ...{ needs: 1, settings: 1, checkSettings: 1, vitalSettings: 1, state: 1, secrets: 1 },
  ...{ hooks: 1, decisions: 1 },
};
/** These belong in package.json, and do no harm here. */
const PACKAGE_KEYS = ["version", "author", "license", "homepage", "repository", "keywords"];
const HANDLER_KEYS = {
  handle: ["reads", "tools", "firstText", "handle"],
  decide: ["reads", "tools", "firstText", "decide", "deadlineMs", "gate"],
};
const PART_KEYS = {
  privacy: ["stores", "sends"],
  cli: ["description", "run"],
  worker: ["name", "label", "optIn", "run"],
  state: ["version", "schema", "initial", "migrate", "frozenItems", "omitInitial"],
};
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
  check(!tools || hook.endsWith("_tool_call"), `${hook} cannot be filtered by tools`);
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
  const { deadlineMs = DEFAULT_DEADLINE_MS, gate } = handler;
  check(isDecidingHook(hook), `${hook} takes no verdict; move it from decisions to hooks`);
  check(
    deadlineMs > 0 && deadlineMs <= LONGEST_DEADLINE_MS,
    `the deadlineMs of ${hook} must be between 1 and ${LONGEST_DEADLINE_MS}`,
  );
  check(!gate || hook === "pre_tool_call", "only pre_tool_call can have a gate");
  check(!gate || !!gate.message, "a gate needs a message for the calls that it holds");
  return { ...subscription, hook, deadlineMs, gate };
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

/** Checks a plugin's declaration and returns the object that hosts run. It starts nothing. */
export function definePlugin<
  Needs extends ServiceName = never,
  Settings = never,
  State = never,
  Secrets extends string = never,
  const Watched extends Reads = Record<never, never>,
  const Decided extends Reads<DecidingHook> = Record<never, never>,
>(definition: PluginDefinition<Needs, Settings, State, Secrets, Watched, Decided>): Plugin {
  const { hooks = {}, decisions = {}, needs = [], secrets = {}, ...parts } = definition;
  const check = checkerFor(definition.name);
  checkKeys(definition, Object.keys(PLUGIN_KEYS), "a plugin", check);
  for (const [part, known] of Object.entries(PART_KEYS)) {
    checkKeys(definition[part as keyof typeof PART_KEYS], known, part, check);
  }
  const watched: Record<string, LooseHandler> = { ...hooks };
  // A host in another process counts "first" from a start only if it is told to watch for one.
  if (watched.on_stream_delta?.firstText) watched.on_stream_start ??= { reads: [], handle() {} };
  const plugin: Plugin = {
    // The dispatcher builds each `ctx` from these same declarations.
    ...(parts as unknown as PluginParts<BaseContext>),
    contract: CONTRACT_VERSION,
    needs,
    secrets,
    observers: Object.entries(watched).map(([hook, handler]) =>
      subscribe(hook, handler, "handle", check),
    ),
    decisions: Object.entries<LooseHandler>(decisions).map(([hook, handler]) =>
      subscribeToDecide(hook, handler, check),
    ),
  };
  checkNames(plugin, check);
  return plugin;
}
