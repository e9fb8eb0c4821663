import { setImmediate as nextTurn } from "node:timers/promises";
import type { Call } from "../call.ts";
import type { BaseContext, Health, HostInfo, Log, LogLevel, Task } from "../context.ts";
import { errorMessage, isPluginError, PluginError } from "../errors.ts";
import type { Origin } from "../origin.ts";
import { ownersFor } from "../owners.ts";
import type { Plugin } from "../plugin.ts";
import type { Delivery, OutgoingMessage, SentMessage } from "../services/send.ts";
import type { Caller } from "../services/service.ts";
import { SERVICES } from "../services/table.ts";
import { readSettings, readSettingsStrictly } from "../settings/read-settings.ts";
import { outsideUpdates } from "../storage/nesting.ts";
import { type StateStore, stateIn } from "../storage/state.ts";
import { DOCUMENTS, type PluginStore } from "../storage/store.ts";
import { withinTime } from "./clock.ts";
import { EventFilter } from "./filters.ts";
import type { Facilities } from "./host.ts";
import { Lane } from "./lane.ts";
import type { Notices } from "./notices.ts";
import { DurableOutbox } from "./outbox.ts";
import { pluginDataDir } from "./paths.ts";
import { markForResuming } from "./resume-marker.ts";
import { Scheduler } from "./scheduler.ts";
import { stackOf } from "./stack.ts";

const MOST_WAITING_EVENTS = 100_000;
const STUCK_MS = 60_000;
const PATIENCE_MS = 5000;
const CLOSING_STEP_MS = 5000;

export interface LoadOptions {
  /** As the user wrote them; the plugin's schema checks them and fills in defaults. */
  settings?: unknown;
  /** A wrong setting takes its default, and an owner is told. Otherwise loading throws. */
  tolerant?: boolean;
  /** The plugin is given only those that it declared. `process.env` will do. */
  secrets?: Readonly<Record<string, string | undefined>>;
}

/** What every plugin in one dispatcher shares. */
export interface Surroundings extends Facilities {
  info: HostInfo;
  notices: Notices;
  loaded: ReadonlyMap<string, RunningPlugin>;
  /** Set during `inBulk`: the deferred work that waits for its end. */
  held?: (() => void)[] | undefined;
}

/** One loaded plugin: its queue, its background work and its record of failures. */
export class RunningPlugin {
  readonly plugin: Plugin;
  readonly around: Surroundings;
  readonly dataDir: string;
  readonly store: PluginStore;
  readonly settings: unknown;
  readonly secrets: Record<string, string> = {};
  readonly state: StateStore<unknown> | undefined;
  readonly outbox: DurableOutbox | undefined;
  readonly log: Log;
  readonly health: Health = { failures: 0, dropped: 0 };
  readonly lane = new Lane();
  readonly filter = new EventFilter();
  readonly #tasks = new Set<Promise<void>>();
  readonly #timers = new Set<() => void>();
  #closed = false;

  constructor(plugin: Plugin, options: LoadOptions, around: Surroundings) {
    this.plugin = plugin;
    this.around = around;
    this.dataDir = pluginDataDir(around.host.home, plugin.name);
    this.store = around.store.forPlugin(plugin.name, this.dataDir);
    const read = options.tolerant ? readSettings : readSettingsStrictly;
    const { settings, problems } = read(plugin, options.settings);
    this.settings = settings;
    for (const name of Object.keys(plugin.secrets)) {
      const value = options.secrets?.[name];
      if (value) this.secrets[name] = value;
    }
    this.state = plugin.state && stateIn(this.store.document(DOCUMENTS.state), plugin.state);
    this.outbox = plugin.needs.includes("send") ? this.#openOutbox() : undefined;
    const at =
      (level: LogLevel) =>
      (message: string): void =>
        around.log(level, plugin.name, message);
    this.log = { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
    const mistakes = problems.map(({ message }) => message);
    for (const mistake of mistakes) this.log.warn(mistake);
    if (options.tolerant) around.notices.setSettingProblems(plugin.name, "plugin", mistakes);
  }

  start(): void {
    this.enqueue("start", () => this.plugin.start?.(this.context({ unprompted: true })));
    this.outbox?.drain();
    if (!this.around.info.has("schedules")) return;
    for (const name of Object.keys(this.plugin.schedules ?? {})) {
      this.background(() => this.caughtUp().then(() => new Scheduler(this, name).keep()));
    }
  }

  /** The `ctx` for one call: what every plugin gets, and what this one declared. */
  context(call: Call): BaseContext {
    const { plugin, around, dataDir } = this;
    const origin = call.origin ?? {};
    const ctx: BaseContext & Record<"settings" | "state" | "secrets", unknown> = {
      name: plugin.name,
      host: around.info,
      home: around.host.home,
      dataDir,
      store: this.store,
      log: this.log,
      origin,
      owners: ownersFor(around.host.owners, call.unprompted ? undefined : origin),
      notice: (key, text) => around.notices.set(plugin.name, key, text),
      at: call.at ?? around.clock.now(),
      monotonic: call.monotonic ?? call.at ?? around.clock.monotonic(),
      timeZone: around.host.timeZone,
      settings: this.settings,
      state: this.state,
      secrets: this.secrets,
      now: () => around.clock.now(),
      background: (task) => this.background(task),
      defer: (task) => this.defer(task),
      after: (seconds, task) => this.after(seconds, task),
      resumeAfterRestart: (wanted) => markForResuming(dataDir, wanted),
      health: () => ({ ...this.health }),
    };
    const caller = { plugin: plugin.name, origin, scope: call.scope };
    for (const need of plugin.needs) {
      const supplied = around.host.services?.[need] as never;
      const lacking = (): PluginError => this.lacks(need);
      const loan = { supplied, caller, lacking, ctx, call, sender: this, around };
      Object.assign(ctx, SERVICES[need].lend(loan));
    }
    return ctx;
  }

  /** Calls the plugin's code. */
  enter<T>(work: () => T): T {
    const { host } = this.around;
    return host.enter ? host.enter(this.plugin.name, work) : work();
  }

  report(where: string, error: unknown, level: LogLevel = "error"): void {
    const message = errorMessage(error);
    const repeated = this.health.lastFailure?.message === message;
    this.health.failures++;
    const stack = isPluginError(error) ? undefined : stackOf(error);
    const failure = { where, message, ...(stack && { stack }) };
    this.health.lastFailure = { at: this.around.clock.now(), ...failure };
    const text = `${where} failed: ${message}`;
    this.around.log(repeated ? "debug" : level, this.plugin.name, text, stack);
    this.around.host.onProblem?.({ plugin: this.plugin.name, ...failure });
  }

  /** Runs `work` now and reports its failure. Returns a promise only if `work` did. */
  attempt(where: string, work: () => unknown): Promise<void> | undefined {
    try {
      const result = outsideUpdates(() => this.enter(work));
      if (!(result instanceof Promise)) return undefined;
      return this.#track(
        result.then(
          () => undefined,
          (error) => this.report(where, error),
        ),
      );
    } catch (error) {
      this.report(where, error);
      return undefined;
    }
  }

  /** Runs `work` after the plugin's earlier events, unless too many are waiting. */
  enqueue(where: string, work: () => unknown, origin: Origin = {}): void {
    if (this.lane.waiting < MOST_WAITING_EVENTS) {
      this.lane.add(() => {
        const running = this.attempt(where, work);
        return running && withinTime(running, STUCK_MS, () => this.#leaveBehind(where));
      }, origin);
      return;
    }
    this.health.dropped++;
    this.around.host.onDrop?.(this.plugin.name);
    const text = "it fell too far behind, so some events were dropped; run hermes-plugins doctor";
    this.around.notices.set(this.plugin.name, "dropped", text);
  }

  /** Waits for the earlier events, but not for long: a command must answer. */
  caughtUp(): Promise<void> {
    return withinTime(this.lane.reached(), PATIENCE_MS, () => undefined);
  }

  background(task: Task): void {
    this.attempt("background work", () => Promise.resolve().then(task));
  }

  defer(task: Task): void {
    if (this.around.held) this.around.held.push(() => this.background(task));
    else this.background(() => nextTurn().then(task));
  }

  after(seconds: number, task: Task): () => void {
    if (this.#closed) return () => undefined;
    const stopTimer = this.around.clock.after(seconds, () => {
      this.#timers.delete(cancel);
      this.background(task);
    });
    const cancel = (): void => {
      this.#timers.delete(cancel);
      stopTimer();
    };
    this.#timers.add(cancel);
    return cancel;
  }

  lacks(service: string): PluginError {
    return new PluginError(
      "unavailable",
      `${this.around.host.name} does not offer the ${service} service here; do this from a chat with the running agent`,
    );
  }

  async send(message: OutgoingMessage, caller: Caller): Promise<SentMessage> {
    const { services } = this.around.host;
    if (!services?.send) throw this.lacks("send");
    const sent = await services.send(message, caller);
    this.around.announce(this.plugin.name, message, sent);
    return sent;
  }

  get isIdle(): boolean {
    return !this.lane.busy && this.#tasks.size === 0;
  }

  async idle(): Promise<void> {
    while (!this.isIdle) await (this.lane.busy ?? Promise.all(this.#tasks));
  }

  /** Lets queued work finish for a moment, then calls the plugin's `stop`. */
  async close(): Promise<void> {
    const settle = (): Promise<void> => withinTime(this.idle(), CLOSING_STEP_MS, () => undefined);
    this.#closed = true;
    for (const cancel of this.#timers) cancel();
    await settle();
    if (!this.plugin.stop) return;
    this.attempt("stop", () => this.plugin.stop?.(this.context({ unprompted: true })));
    await settle();
  }

  #leaveBehind(where: string): void {
    const fault = "it has not returned for a minute, so later events are handled beside it";
    this.report(where, `${fault}; put slow work in ctx.background`);
    this.around.notices.set(
      this.plugin.name,
      "stuck",
      `its handler of ${where} is stuck: ${fault}`,
    );
  }

  #track(task: Promise<void>): Promise<void> {
    const tracked = task.finally(() => this.#tasks.delete(tracked));
    this.#tasks.add(tracked);
    return tracked;
  }

  async #delivered(delivery: Delivery): Promise<void> {
    if (delivery.status === "failed") {
      const { to, reason } = delivery;
      this.report("outbox", reason);
      const chat = `${to.platform} ${to.chat_id ? `chat ${to.chat_id}` : "home channel"}`;
      const text = `a message to the ${chat} was given up: ${reason}`;
      this.around.notices.set(this.plugin.name, `undelivered ${chat}`, text);
    }
    this.enqueue("delivered", () =>
      this.plugin.delivered?.(delivery, this.context({ origin: delivery.to })),
    );
    await this.lane.reached();
  }

  #openOutbox(): DurableOutbox {
    const caller = { plugin: this.plugin.name, origin: {}, scope: undefined };
    return new DurableOutbox({
      store: this.store,
      send: this.around.host.services?.send && ((message) => this.send(message, caller)),
      delivered: (delivery) => this.#delivered(delivery),
      now: () => this.around.clock.now(),
      background: (task) => this.background(task),
      defer: (task) => this.defer(task),
      after: (seconds, task) => this.after(seconds, task),
    });
  }
}
