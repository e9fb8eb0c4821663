import type * as z from "@hermes/plugin-sdk/zod";
import type {
  BaseContext,
  CliExtras,
  CommandExtras,
  DecisionExtras,
  WorkerExtras,
} from "./context.ts";
import type { HookName } from "./hooks/catalog.ts";
import type { ReadField } from "./hooks/events.ts";
import type { Gate } from "./hooks/gate.ts";
import type { DecidingHook } from "./hooks/verdicts.ts";
import type { Origin } from "./origin.ts";
import type { Page } from "./page.ts";
import type { Schedule } from "./schedule.ts";
import type { Delivery } from "./services/send.ts";
import type { ServiceName } from "./services/table.ts";
import type { StateDefinition } from "./storage/state.ts";
import type { Tool } from "./tool.ts";

/** The version of the agreement between a plugin object and whichever SDK copy runs it. */
export const CONTRACT_VERSION = 1;

export type Awaitable<T> = T | Promise<T>;

/** One message, several, or silence. */
export type Reply = string | readonly string[] | undefined;

export interface Command<C> {
  description: string;
  /** Shown in menus, such as `[7d] [recent]`. */
  argumentHint?: string;
  /** Machine-readable values of `ctx.format` that `run` honours. */
  formats?: readonly ("json" | "csv")[];
  /** Only an owner may run it, or with a list, the subcommands of these lower-case names. */
  ownerOnly?: boolean | readonly string[];
  /** Throw a `PluginError` to fail with a message; the code `usage` means wrong arguments. */
  run(args: string, ctx: C & CommandExtras): Awaitable<Reply>;
}

/** A mistake in the setting `key`. `message` names it and the fix. */
export interface SettingProblem {
  key: string;
  message: string;
  /** What is wrong with the value, where `message` also says that the default applies. */
  fault?: string;
  /** A host that throws on a wrong setting throws on this too. */
  isFatal?: boolean;
}

/** The parts of a plugin that are the same in its definition and in the finished object. */
export interface PluginParts<C> {
  /** Lower-case words joined by hyphens. It names the data folder and the Hermes plugin. */
  name: string;
  description: string;
  /** Sentences for the disclosure that users read before installing. */
  privacy?: { stores?: readonly string[]; sends?: readonly string[] };
  /** Other ids of the Python plugin that this one succeeds. Their settings apply beneath its own. */
  replaces?: readonly string[];
  /**
   * What it writes in its data folder, beyond state and rows, as globs such as `cache/*.json`. A
   * final `/` stands for a folder with all in it. `remove --purge` deletes nothing else.
   */
  files?: readonly string[];
  /** The names that it gives to `ctx.store.document`, so that `store copy` takes those along. */
  documents?: readonly string[];
  /** Settings whose default is less safe than what the user meant. A wrong one stops it loading. */
  vitalSettings?: readonly string[];
  /** Entries of the data folder that are the user's own work, which `remove --purge` spares. */
  userFiles?: readonly string[];
  /** Read-only skills that it ships, known to the agent as `<plugin>:<skill>`. `content` is the SKILL.md. */
  skills?: Readonly<Record<string, { description: string; content: string }>>;
  /** A section for the system prompt, up to 4,000 characters. */
  prompt?: string;
  /** Slash commands, by their hyphenated name. */
  commands?: Readonly<Record<string, Command<C>>>;
  /** `hermes-plugins <name> …` and `hermes <name> …`. `run` returns the exit code. */
  cli?: { description: string; run(argv: string[], ctx: C & CliExtras): Awaitable<number> };
  /** A tab in the host's web interface. */
  page?: Page<C>;
  /** A background service that only a gateway runs, and shows as the platform `name`. */
  worker?: {
    name: string;
    label: string;
    /** It needs setting up, so it runs only once `platforms.<name>.enabled` is true. */
    optIn?: boolean;
    run(ctx: C & WorkerExtras): Promise<void>;
  };
  /** Runs once in each process, before the first event. In a gateway it waits for no message. */
  start?(ctx: C): Awaitable<void>;
  /** `start` only prepares for events, so a host need not load the plugin before the first. */
  lazyStart?: boolean;
  /** The last chance to write. A killed process gets none. */
  stop?(ctx: C): Awaitable<void>;
  /** Learns what became of a message in the outbox. It can be told twice. */
  delivered?(delivery: Delivery, ctx: C): Awaitable<void>;
  /** Takes back what the plugin put into the host's configuration. */
  uninstall?(ctx: C & CliExtras): Awaitable<void>;
}

export interface Filters {
  /** For the tool hooks: only calls of these tools. */
  tools?: readonly string[];
  /** For `on_stream_delta`: only the first piece of text after each start. */
  firstText?: boolean;
}

export interface Subscription<C> extends Filters {
  hook: HookName;
  fields: readonly ReadField[];
  /** Cuts a payload down to `fields`. */
  pick(payload: unknown, origin?: Origin): Record<string, unknown>;
  handle(event: Record<string, unknown>, ctx: C): unknown;
}

export interface Decision extends Subscription<BaseContext & DecisionExtras> {
  hook: DecidingHook;
  deadlineMs: number;
  gate?: Gate;
  onlyWith?: string;
}

export interface SecretDeclaration {
  description: string;
  required?: boolean;
}

/** What `definePlugin` returns and hosts run. */
export interface Plugin extends PluginParts<BaseContext> {
  contract: number;
  needs: readonly ServiceName[];
  settings?: z.ZodType;
  checkSettings?(settings: never): readonly SettingProblem[];
  state?: StateDefinition<unknown>;
  tools?: Readonly<Record<string, Tool<BaseContext>>>;
  schedules?: Readonly<Record<string, Schedule<BaseContext>>>;
  secrets: Readonly<Record<string, SecretDeclaration>>;
  observers: readonly Subscription<BaseContext>[];
  decisions: readonly Decision[];
}
