import type { HookName } from "./hooks/catalog.ts";
import type { Origin } from "./origin.ts";
import type { Owners } from "./owners.ts";
import type { ServiceName, Services } from "./services/table.ts";
import type { StateStore } from "./storage/state.ts";
import type { PluginStore } from "./storage/store.ts";

export type HostFeature =
  /** The process stays up and serves chats, so it is the one to finish leftover work. */
  | "resident"
  /** `message_sent` events give the id of every reply. */
  | "message_ids"
  /** It tells owners from other callers. Elsewhere every caller is one. */
  | "owners"
  /** Its users need not know each other, so a guest sees no row but their own in any ledger. */
  | "strangers"
  /** It runs plugins' schedules, as every resident host does. */
  | "schedules"
  /** It offers plugins' tools to the model. */
  | "tools"
  /** Reactions say who reacted. */
  | "reactors"
  /** Other chats go on while `pre_gateway_dispatch` waits for a verdict. */
  | "patient_dispatch"
  /** The gateway reads `${NAME}` in its configuration as plain text. Told to `cli` only. */
  | "literal_config"
  /** A webhook route cannot name its own toolsets. Told to `cli` only. */
  | "shared_toolsets";

/** Whether the process that serves the chats is in a state to take work. */
export interface GatewayState {
  /** An id for each gateway that serves this home. A restart changes it. */
  runs: string[];
  isStarting: boolean;
  /** It is about to restart, and would forget what it accepts now. */
  isRestarting: boolean;
}

export interface HostInfo {
  name: string;
  /** Whether the host fires that hook, lends that service or has that feature. */
  has(ability: HookName | ServiceName | HostFeature): boolean;
  /** Absent in a host that has no gateway. */
  gateway?: (() => GatewayState) | undefined;
}

export type LogLevel = "debug" | "info" | "warn" | "error";
export type Log = Record<LogLevel, (message: string) => void>;

/** What has gone wrong with a plugin since this host process loaded it. */
export interface Health {
  failures: number;
  lastFailure?: { at: number; where: string; message: string; stack?: string | undefined };
  /** Events that never reached the plugin. */
  dropped: number;
}

/** What a plugin declared, as types. Leave out what does not apply. */
export interface Declared {
  needs?: ServiceName;
  settings?: unknown;
  state?: unknown;
  secrets?: string;
}

export type Task = () => void | Promise<void>;

export interface BaseContext {
  /** The plugin's name. */
  readonly name: string;
  readonly host: HostInfo;
  readonly home: string;
  /** `<home>/plugin-data/<name>`. It may not exist yet. */
  readonly dataDir: string;
  /** What `state` and ledgers are built on. By default it is files in `dataDir`. */
  readonly store: PluginStore;
  readonly log: Log;
  readonly origin: Origin;
  readonly owners: Owners;
  /**
   * Reports a problem that the user must know of: an owner is told once for each `key`, and
   * `doctor` lists it for a week. `undefined` says that it has passed.
   */
  notice(key: string, text: string | undefined): void;
  /** When the host saw this event, in epoch seconds. */
  readonly at: number;
  /** The same moment in seconds on a clock that never jumps. Only differences mean anything. */
  readonly monotonic: number;
  /** The time now, in epoch seconds. */
  now(): number;
  /** An IANA name, or `undefined` for the machine's zone. */
  readonly timeZone: string | undefined;
  /** Runs slow work without holding up the plugin's next event. A failure is reported. */
  background(task: Task): void;
  /**
   * `background`, once the events that came together are handled: for saving what they changed in
   * one write. In a replay, all come together.
   */
  defer(task: Task): void;
  /** Runs `task` in the background later, unless the host stops first. Returns a way to cancel. */
  after(seconds: number, task: Task): () => void;
  /** While this is on, a resident host starts the plugin after a restart without waiting for an event. */
  resumeAfterRestart(wanted: boolean): void;
  health(): Health;
}

type Lent<N> = (N extends ServiceName ? (services: Services[N]) => void : never) extends (
  services: infer All,
) => void
  ? All
  : never;

type Part<D, K extends keyof Declared> = K extends keyof D ? D[K] : never;

/** The `ctx` of every handler: `Context<{ needs: "send"; settings: Settings; state: State }>`. */
export type Context<D extends Declared = Record<never, never>> = BaseContext &
  ([Part<D, "needs">] extends [never] ? unknown : Lent<Part<D, "needs">>) &
  ([Part<D, "settings">] extends [never] ? unknown : { readonly settings: Part<D, "settings"> }) &
  ([Part<D, "state">] extends [never]
    ? unknown
    : { readonly state: StateStore<Part<D, "state">> }) &
  ([Part<D, "secrets">] extends [never]
    ? unknown
    : { readonly secrets: { readonly [K in Part<D, "secrets"> & string]?: string } });

/** Added to `ctx` while deciding. There, `background` tasks start after the verdict. */
export interface DecisionExtras {
  /** Runs `task` in the background once it is known whether the host acted on the verdict. */
  afterVerdict(task: (counted: boolean) => void | Promise<void>): void;
  /** Lets the plugin's later events start now. Call it before a long wait. */
  stepAside(): void;
  /** Aborts at the deadline. */
  readonly signal: AbortSignal;
}

/** `chat` is Markdown in messages of limited size; `text` is for a terminal. */
export type OutputFormat = "text" | "chat" | "json" | "csv";

/** Added to `ctx` in a slash command. */
export interface CommandExtras {
  readonly format: OutputFormat;
  /** The terminal's width, where there is one. */
  readonly columns: number | undefined;
}

/** Added to `ctx` in a plugin's own command line. */
export interface CliExtras {
  /** Writes a line of the result to stdout. */
  print(line: string): void;
  /** Writes a line for the user to stderr. */
  printError(line: string): void;
  /** Aborts on Ctrl+C or SIGTERM. */
  readonly signal: AbortSignal;
}

/** Added to `ctx` in a worker. */
export interface WorkerExtras {
  /** Tells the host that the worker is up. */
  ready(): void;
  /** Aborts when the host wants the worker to return. */
  readonly signal: AbortSignal;
}
