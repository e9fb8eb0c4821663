import type * as z from "@hermes/plugin-sdk/zod";
import { buildPlugin } from "./build-plugin.ts";
import type { Context, DecisionExtras } from "./context.ts";
import type { HookName } from "./hooks/catalog.ts";
import type { EventWith, FieldPath } from "./hooks/events.ts";
import type { Gate } from "./hooks/gate.ts";
import type { DecidingHook, Verdicts } from "./hooks/verdicts.ts";
import type {
  Awaitable,
  Filters,
  Plugin,
  PluginParts,
  SecretDeclaration,
  SettingProblem,
} from "./plugin.ts";
import type { Schedule } from "./schedule.ts";
import type { ServiceName } from "./services/table.ts";
import type { StateDefinition } from "./storage/state.ts";
import type { Tool } from "./tool.ts";
import { withTurnFeed } from "./turns/feed.ts";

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
    /** Makes it fail closed. The tools that its rules name are added to `tools`. */
    gate?: Gate;
    /** The name of a setting. While that is off or empty, the host does not ask. */
    onlyWith?: string;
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
  Inputs = Record<never, never>,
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
  /** What the agent can call, by snake_case name. Calls run beside the hooks and each other. */
  tools?: {
    [Name in keyof Inputs]: Tool<ContextOf<Needs, Settings, State, Secrets>, Inputs[Name]>;
  };
  schedules?: Record<
    string,
    Schedule<ContextOf<Needs, Settings, State, Secrets>, NoInfer<Settings>>
  >;
  /**
   * Hooks whose outcome it decides. The host waits, up to the deadline. A decision that has queued
   * for a sixth of it runs beside other sessions' handlers, after its own session's.
   */
  decisions?: Decisions<Decided, ContextOf<Needs, Settings, State, Secrets>> &
    Only<Decided, DecidingHook>;
}

/** Checks a plugin's declaration and returns the object that hosts run. It starts nothing. */
export function definePlugin<
  Needs extends ServiceName = never,
  Settings = never,
  State = never,
  Secrets extends string = never,
  const Watched extends Reads = Record<never, never>,
  const Decided extends Reads<DecidingHook> = Record<never, never>,
  Inputs = Record<never, never>,
>(definition: PluginDefinition<Needs, Settings, State, Secrets, Watched, Decided, Inputs>): Plugin {
  // The dispatcher builds each `ctx` from these same declarations.
  const plugin = buildPlugin(definition as never);
  return plugin.needs.includes("turns") ? withTurnFeed(plugin) : plugin;
}
