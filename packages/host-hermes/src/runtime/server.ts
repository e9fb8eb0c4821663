import { setImmediate as nextTurn } from "node:timers/promises";
import { errorMessage, isPluginError, PluginError, type SentMessage } from "@hermes/plugin-sdk";
import { type Call, Dispatcher, type HostServices } from "@hermes/plugin-sdk/host";
import { withDerivedHooks } from "../declaration.ts";
import { StopDeriver } from "../derived-stops.ts";
import { noticeFeaturesOff } from "../features-off.ts";
import { readGatewayState } from "../gateway-state/index.ts";
import { withUserInput } from "../user-input.ts";
import { runAs } from "./attribution.ts";
import type { FromHermes, Hello, PipeCall, PipeEvent, PluginSource, Result } from "./frames.ts";
import { loadPlugin } from "./load-plugin.ts";
import type { Logger } from "./output.ts";
import { hermesOwners } from "./owners.ts";
import type { Pipe } from "./pipe.ts";
import { hermesSkills } from "./skills.ts";

interface Slot {
  source: PluginSource;
  /** Set on first use: a plugin that sees no event costs no import. */
  loading?: Promise<void>;
  stops: StopDeriver;
}

/** Serves one Hermes process's frames with a dispatcher. */
export class Server {
  readonly #pipe: Pipe;
  readonly #dispatcher: Dispatcher;
  readonly #slots: Map<string, Slot>;
  readonly #acknowledgers = new Map<number, (counted: boolean) => void>();
  readonly #workers = new Map<number, AbortController>();
  readonly #running = new Set<Promise<unknown>>();

  constructor(pipe: Pipe, log: Logger, { home, hooks, features, plugins }: Hello) {
    this.#pipe = pipe;
    this.#slots = new Map(
      plugins.map((source) => [source.name, { source, stops: new StopDeriver() }]),
    );
    this.#dispatcher = new Dispatcher({
      gateway: () => readGatewayState(home),
      name: "this Hermes",
      home,
      hooks: hooks ? withDerivedHooks(hooks) : undefined,
      features,
      services: this.#services(home, features.includes("resident")),
      // Any plugin's name serves, since they all have one home.
      owners: hermesOwners(() =>
        pipe.request("access", {}, { plugin: plugins[0]?.name ?? "", origin: {}, scope: null }),
      ),
      log,
      enter: runAs,
      onProblem: (problem) => pipe.send({ t: "problem", ...problem }),
      onDrop: (plugin) => pipe.send({ t: "dropped", plugin }),
    });
  }

  receive(frame: Exclude<FromHermes, Hello | Result>): void {
    switch (frame.t) {
      case "events":
        for (const event of frame.events) this.#deliver(event);
        for (const plugin of new Set(frame.events.map((event) => event.plugin)))
          this.#confirm(plugin);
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
        this.#workers.get(frame.id)?.abort();
        break;
      case "features_off":
        noticeFeaturesOff(this.#dispatcher, [...this.#slots.keys()], frame.off);
        break;
      case "start":
        this.#loaded(frame.plugin).catch(() => undefined);
        break;
    }
  }

  /** Finishes what was received, then stops the plugins. */
  async close(): Promise<void> {
    for (const worker of this.#workers.values()) worker.abort();
    for (const acknowledge of this.#acknowledgers.values()) acknowledge(false);
    await Promise.allSettled([...this.#slots.values()].map(({ loading }) => loading));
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
      send: inGateway ? send : undefined,
      model: (request, caller) => pipe.request("model", request, caller),
      skills: (caller) =>
        hermesSkills(home, (tool, args) => pipe.request("skills", { tool, args }, caller)),
    };
  }

  /** Callbacks on this one promise run in the order they were added, which keeps events in order. */
  #loaded(plugin: string): Promise<void> {
    const slot = this.#slots.get(plugin);
    if (!slot)
      return Promise.reject(
        new PluginError("unavailable", `${plugin} is not loaded; restart Hermes`),
      );
    slot.loading ??= runAs(plugin, () => loadPlugin(this.#dispatcher, slot.source)).catch(
      (error) => {
        this.#pipe.send({
          t: "problem",
          plugin,
          where: "load",
          message: errorMessage(error),
          fatal: true,
        });
        throw error;
      },
    );
    return slot.loading;
  }

  #deliver({ hook, payload, stopSignal, ...circumstances }: PipeEvent): void {
    const { plugin, origin } = circumstances;
    const call: Call = { ...circumstances, filtered: true };
    const emit = (): void => {
      if (!stopSignal) this.#dispatcher.emit(hook, withUserInput(payload), call);
      const stop = stopSignal && this.#slots.get(plugin)?.stops.feed(hook, payload, origin);
      if (stop) this.#dispatcher.emit("agent_loop_stopped", stop, call);
    };
    this.#loaded(plugin).then(emit, () => this.#pipe.send({ t: "dropped", plugin }));
  }

  /** Tells Hermes when the events so far are handled, so that it knows what a crash has cost. */
  #confirm(plugin: string): void {
    const confirmed = this.#loaded(plugin)
      .then(() => this.#dispatcher.handled(plugin))
      .catch(() => undefined)
      // A ledger appends its rows on the next turn of the event loop.
      .then(() => nextTurn())
      .then(() => {
        this.#running.delete(confirmed);
        this.#pipe.sendReceipt({ t: "done", plugin });
      });
    this.#running.add(confirmed);
  }

  #answer(frame: PipeCall): void {
    const { id, method } = frame;
    // These are set before the plugin loads, because their frames can follow at once.
    const acknowledged =
      method === "decide"
        ? new Promise<boolean>((resolve) => this.#acknowledgers.set(id, resolve))
        : undefined;
    const worker = new AbortController();
    if (method === "work") this.#workers.set(id, worker);
    const answered = this.#loaded(frame.plugin)
      .then(() => this.#perform(frame, acknowledged, worker))
      .then((value) => this.#pipe.send({ t: "result", id, value }))
      .catch((error) => {
        const code = isPluginError(error) ? error.code : "failed";
        this.#pipe.send({ t: "result", id, error: { code, message: errorMessage(error) } });
      })
      .finally(() => {
        this.#workers.delete(id);
        this.#running.delete(answered);
      });
    this.#running.add(answered);
  }

  #perform(
    frame: PipeCall,
    acknowledged: Promise<boolean> | undefined,
    worker: AbortController,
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
      case "work":
        return this.#dispatcher.work(plugin, {
          signal: worker.signal,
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
