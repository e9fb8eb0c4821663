import { setImmediate as nextTurn } from "node:timers/promises";
import {
  errorMessage,
  isPluginError,
  type MissingLedger,
  PluginError,
  type SentMessage,
} from "@hermes/plugin-sdk";
import {
  type Call,
  Dispatcher,
  type HostServices,
  servicesOverWire,
  stackOf,
  withinTime,
} from "@hermes/plugin-sdk/host";
import { readTimeZone } from "../config/time-zone.ts";
import { withDerivedHooks } from "../declaration.ts";
import { StopDeriver } from "../derived-stops.ts";
import { noticeFeaturesOff } from "../features-off.ts";
import { readGatewayState } from "../gateway-state/index.ts";
import { readBridgeStatus } from "../status.ts";
import { withUserInput } from "../user-input.ts";
import { markBegunCall, markHandedEvents, runAs } from "./attribution.ts";
import type { FromHermes, Hello, PipeCall, PipeEvent, PluginSource, Result } from "./frames.ts";
import { loadPlugin } from "./load-plugin.ts";
import type { Logger } from "./output.ts";
import { hermesOwners } from "./owners.ts";
import type { Pipe } from "./pipe.ts";
import { NOT_RUNNING, review } from "./review.ts";
import { Scheduler } from "./scheduler.ts";
import { hermesSkills } from "./skills.ts";
import { type ChosenStore, noticeStoreFault, type Profile, withStores } from "./store.ts";
import { bridgedUsage } from "./usage.ts";

const CATCHING_UP_MS = 3000;
const CLOSING_PATIENCE_MS = 5000;

interface Slot {
  source: PluginSource;
  index: number;
  handedEvents: number;
  latestCall: number;
  isLoaded?: boolean;
  /** Set on first use: a plugin that sees no event costs no import. */
  loading?: Promise<void>;
  stops: StopDeriver;
}

/** Throws while the frame is being read, and not later in the scheduler, where it would end Node. */
function pluginOf({ plugin }: PipeEvent | PipeCall): string {
  if (typeof plugin !== "string") throw new TypeError("the frame names no plugin");
  return plugin;
}

/** Serves one Hermes process's frames with a dispatcher. */
export class Server {
  readonly #pipe: Pipe;
  readonly #log: Logger;
  readonly #dispatcher: Dispatcher;
  readonly #slots: Map<string, Slot>;
  readonly #scheduler = new Scheduler((plugin) => this.#loaded(plugin).catch(() => undefined));
  readonly #acknowledgers = new Map<number, (counted: boolean) => void>();
  readonly #cancellable = new Map<number, AbortController>();
  readonly #running = new Set<Promise<unknown>>();
  #isClosing = false;

  constructor(
    pipe: Pipe,
    log: Logger,
    { home, hooks, features, plugins }: Hello,
    { store, fault }: ChosenStore = {},
  ) {
    this.#pipe = pipe;
    this.#log = log;
    this.#slots = new Map(
      plugins.map((source, index) => [
        source.name,
        { source, index, handedEvents: 0, latestCall: 0, stops: new StopDeriver() },
      ]),
    );
    this.#dispatcher = new Dispatcher({
      gateway: () => readGatewayState(home),
      name: "this Hermes",
      home,
      store,
      hooks: hooks ? withDerivedHooks(hooks) : undefined,
      features: [...features, "tools"],
      timeZone: readTimeZone(plugins[0]?.timeZone).timeZone,
      services: this.#services(home, features.includes("resident")),
      // Any plugin's name serves, since they all have one home.
      owners: hermesOwners(
        () =>
          pipe.request("access", {}, { plugin: plugins[0]?.name ?? "", origin: {}, scope: null }),
        () => readBridgeStatus(home).find(({ role }) => role === "gateway")?.access ?? [],
      ),
      log,
      enter: runAs,
      loadLedgers: (reader) => this.#loadOthers(reader),
      onProblem: (problem) => pipe.send({ t: "problem", ...problem }),
      onDrop: (plugin) => pipe.send({ t: "dropped", plugin }),
    });
    if (fault && plugins[0]) noticeStoreFault(this.#dispatcher, plugins[0].name, fault);
  }

  receive(frame: Exclude<FromHermes, Hello | Result>): void {
    switch (frame.t) {
      case "events":
        for (const event of frame.events)
          this.#scheduler.add(pluginOf(event), () => this.#deliver(event));
        for (const plugin of new Set(frame.events.map((event) => event.plugin)))
          this.#scheduler.add(plugin, () => this.#confirm(plugin));
        setImmediate(() => {
          this.#pipe.sendReceipt({ t: "ack" });
          // Hermes holds back its calls until a ping is answered.
          if (frame.events.length === 0) this.#pipe.flush();
        });
        break;
      case "call":
        this.#answer(frame);
        break;
      case "counted":
        this.#acknowledgers.get(frame.id)?.(frame.counted);
        this.#acknowledgers.delete(frame.id);
        break;
      case "cancel":
        this.#cancellable.get(frame.id)?.abort();
        break;
      case "features_off":
        noticeFeaturesOff(this.#dispatcher, [...this.#slots.keys()], frame.off);
        break;
      case "start":
        if (frame.plugin) this.#loaded(frame.plugin).catch(() => undefined);
        break;
      case "review": {
        const sources = [...this.#slots.values()].map(({ source }) => source);
        review(this.#dispatcher, sources, frame);
        // Loading a plugin checks its settings.
        for (const { name, settings } of sources) {
          const isDue =
            Object.keys(settings ?? {}).length > 0 && !frame.problems[name]?.[NOT_RUNNING];
          if (isDue) this.#loaded(name).catch(() => undefined);
        }
        break;
      }
    }
  }

  /** Finishes what was received, then stops the plugins. */
  async close(): Promise<void> {
    for (const call of this.#cancellable.values()) call.abort();
    for (const acknowledge of this.#acknowledgers.values()) acknowledge(false);
    await Promise.allSettled([...this.#slots.values()].map(({ loading }) => loading));
    await this.#scheduler.finish(CLOSING_PATIENCE_MS);
    this.#isClosing = true;
    await Promise.allSettled([this.#dispatcher.close(), ...this.#running]);
  }

  #services(home: string, inGateway: boolean): HostServices {
    const pipe = this.#pipe;
    const send: HostServices["send"] = async (message, caller) => {
      const listeners = [...this.#slots.values()].filter(({ source }) => source.listens);
      await Promise.allSettled(listeners.map(({ source }) => this.#loaded(source.name)));
      return pipe.request<SentMessage>(caller.isNotice ? "notice" : "send", message, caller);
    };
    return {
      ...servicesOverWire((service, params, caller) => pipe.request(service, params, caller)),
      send: inGateway ? send : undefined,
      usage: bridgedUsage(home),
      profiles: async (caller) =>
        withStores(await pipe.request<Profile[]>("profiles", {}, caller), home),
      skills: (caller) =>
        hermesSkills(home, (tool, args) => pipe.request("skills", { tool, args }, caller)),
    };
  }

  #loaded(plugin: string): Promise<void> {
    const slot = this.#slots.get(plugin);
    if (!slot)
      return Promise.reject(
        new PluginError("unavailable", `${plugin} is not loaded; restart Hermes`),
      );
    slot.loading ??= this.#load(slot);
    return slot.loading;
  }

  /** Only its code tells whether a plugin has a ledger, so this loads them all. */
  async #loadOthers(reader: string): Promise<MissingLedger[]> {
    const failures: MissingLedger[] = [];
    const catchUp = async (ledger: string): Promise<void> => {
      try {
        await this.#loaded(ledger);
        const handed = this.#scheduler.call(ledger, async () => undefined);
        await withinTime(handed, CATCHING_UP_MS, () => undefined);
      } catch (error) {
        failures.push({ ledger, message: errorMessage(error) });
      }
    };
    await Promise.all([...this.#slots.keys()].filter((name) => name !== reader).map(catchUp));
    return failures;
  }

  async #load(slot: Slot): Promise<void> {
    const plugin = slot.source.name;
    try {
      await runAs(plugin, () => loadPlugin(this.#dispatcher, slot.source));
      slot.isLoaded = true;
      this.#dispatcher.notice(plugin, NOT_RUNNING, undefined);
    } catch (error) {
      const message = errorMessage(error);
      const thrown = isPluginError(error) ? error.cause : error;
      this.#log("warn", plugin, `load failed: ${message}`, stackOf(thrown));
      this.#pipe.send({ t: "problem", plugin, where: "load", message, fatal: true });
      throw error;
    }
  }

  async #deliver({ hook, payload, stopSignal, ...circumstances }: PipeEvent): Promise<void> {
    const { plugin, origin } = circumstances;
    const slot = this.#slots.get(plugin);
    // Once Node is closing, what a slow plugin has left stays unconfirmed.
    if (this.#isClosing) return;
    if (slot) markHandedEvents(slot.index, ++slot.handedEvents);
    if (!slot?.isLoaded) return this.#pipe.send({ t: "dropped", plugin });
    const call: Call = { ...circumstances, filtered: true };
    if (!stopSignal) this.#dispatcher.emit(hook, withUserInput(payload), call);
    const stop = stopSignal && slot.stops.feed(hook, payload, origin);
    if (stop) this.#dispatcher.emit("agent_loop_stopped", stop, call);
    await this.#dispatcher.handled(plugin);
  }

  /** Tells Hermes, once their rows are written, that the events so far are handled. */
  #confirm(plugin: string): void {
    if (this.#isClosing) return;
    const handled = this.#slots.get(plugin)?.isLoaded && this.#dispatcher.handled(plugin);
    void Promise.resolve(handled)
      .then(() => nextTurn())
      .then(() => this.#pipe.sendReceipt({ t: "done", plugin }));
  }

  #answer(frame: PipeCall): void {
    const { id, method } = frame;
    const plugin = pluginOf(frame);
    // These are set before the plugin loads, because their frames can follow at once.
    const acknowledged =
      method === "decide"
        ? new Promise<boolean>((resolve) => this.#acknowledgers.set(id, resolve))
        : undefined;
    const ending = new AbortController();
    if (method === "work" || method === "tool") this.#cancellable.set(id, ending);
    const perform = async (): Promise<unknown> => {
      // No wait once it is loaded, so that its later events cannot overtake the call.
      const slot = this.#slots.get(plugin);
      if (!slot?.isLoaded) await this.#loaded(plugin);
      if (slot && id > slot.latestCall) {
        slot.latestCall = id;
        markBegunCall(slot.index, id);
      }
      return this.#perform(frame, acknowledged, ending);
    };
    const inOrder = async (): Promise<unknown> => {
      if (method !== "tool") return this.#scheduler.call(plugin, perform);
      // A tool follows the earlier events too, but must not keep its plugin ahead for minutes.
      await this.#scheduler.call(plugin, async () => undefined);
      return perform();
    };
    const answered = (method === "work" ? perform() : inOrder())
      .then((value) => this.#pipe.send({ t: "result", id, value }))
      .catch((error) => {
        const code = isPluginError(error) ? error.code : "failed";
        this.#pipe.send({ t: "result", id, error: { code, message: errorMessage(error) } });
      })
      .finally(() => {
        this.#cancellable.delete(id);
        this.#running.delete(answered);
      });
    this.#running.add(answered);
  }

  #perform(
    frame: PipeCall,
    acknowledged: Promise<boolean> | undefined,
    ending: AbortController,
  ): Promise<unknown> {
    const { id, plugin, at, monotonic, origin, scope } = frame;
    const call: Call = { plugin, at, monotonic, origin, scope, filtered: true };
    switch (frame.method) {
      case "decide":
        return this.#dispatcher.ask(frame.hook, withUserInput(frame.payload), {
          ...call,
          acknowledged,
          blocksSending: frame.blocksSending,
        });
      case "command":
        this.#noteDrops(plugin, frame.dropped);
        return this.#dispatcher.command(frame.line, { ...call, format: frame.format });
      case "tool":
        return this.#dispatcher
          .tool(frame.name, frame.args, { ...call, signal: ending.signal })
          .then(({ text }) => text);
      case "work":
        return this.#dispatcher.work(plugin, {
          signal: ending.signal,
          ready: () => this.#pipe.send({ t: "ready", id }),
        });
    }
  }

  /** Hermes' total includes the drops that the dispatcher counted itself. */
  #noteDrops(plugin: string, total: number): void {
    const unknown = total - this.#dispatcher.health(plugin).dropped;
    if (unknown > 0) this.#dispatcher.countDropped(plugin, unknown);
  }
}
