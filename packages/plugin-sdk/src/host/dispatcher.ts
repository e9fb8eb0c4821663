import type { Call, DecisionCall } from "../call.ts";
import type {
  BaseContext,
  CliExtras,
  Health,
  HostFeature,
  HostInfo,
  LogLevel,
  WorkerExtras,
} from "../context.ts";
import { PluginError } from "../errors.ts";
import { type HookName, isHookName } from "../hooks/catalog.ts";
import type { HookEvent } from "../hooks/events.ts";
import { type DecidingHook, VERDICT_RULES, type Verdicts } from "../hooks/verdicts.ts";
import type { Origin } from "../origin.ts";
import { ownersFor } from "../owners.ts";
import type { Plugin } from "../plugin.ts";
import type { OutgoingMessage, SentMessage } from "../services/send.ts";
import type { ServiceName } from "../services/table.ts";
import { SERVICES } from "../services/table.ts";
import { fileStore } from "../storage/file-store.ts";
import { asPlugin } from "./check-plugin.ts";
import { systemClock } from "./clock.ts";
import {
  type CommandCall,
  type CommandResult,
  explainFailure,
  parseCommandLine,
  runCommand,
} from "./commands.ts";
import { type Answer, ask, concerns } from "./decide.ts";
import type { Host } from "./host.ts";
import { sessionOf } from "./lane.ts";
import { Notices } from "./notices.ts";
import { type LoadOptions, RunningPlugin, type Surroundings } from "./running-plugin.ts";
import {
  isWebhook,
  type PluginToolCall,
  runTool,
  type ToolManifest,
  type ToolResult,
  toolError,
  toolsOf,
} from "./tools.ts";

/** A hook's payload as a host passes it. Unknown fields are ignored. */
export type Payload<H extends HookName> = HookEvent<H> | Record<string, unknown>;

/** What a plugin declared and its host does not supply. */
export interface Shortfall {
  hooks: HookName[];
  services: ServiceName[];
}

function logToStderr(level: LogLevel, plugin: string, message: string): void {
  if (level === "warn" || level === "error") process.stderr.write(`${plugin}: ${message}\n`);
}

function describeHost(host: Host): HostInfo {
  return {
    name: host.name,
    gateway: host.gateway,
    has(ability) {
      if (isHookName(ability)) return host.hooks?.includes(ability) ?? true;
      if (ability === "schedules" && host.features?.includes("resident")) return true;
      if (ability === "owners") return !!host.owners;
      return (
        !!SERVICES[ability as ServiceName]?.isBuiltIn ||
        !!host.services?.[ability as ServiceName] ||
        !!host.features?.includes(ability as HostFeature)
      );
    },
  };
}

/** Runs plugins for a host. No plugin's failure ever escapes from `emit`, `decide` or `command`. */
export class Dispatcher {
  readonly #around: Surroundings;
  readonly #loaded = new Map<string, RunningPlugin>();

  constructor(host: Host) {
    const shared = {
      host,
      clock: host.clock ?? systemClock,
      store: host.store ?? fileStore(host.home),
      log: host.log ?? logToStderr,
      announce: this.#announce.bind(this),
    };
    this.#around = {
      ...shared,
      info: describeHost(host),
      notices: new Notices(shared),
      loaded: this.#loaded,
    };
  }

  get plugins(): Plugin[] {
    return [...this.#loaded.values()].map(({ plugin }) => plugin);
  }

  /**
   * Starts a plugin, or throws if it or its settings are invalid. What the host lacks is logged
   * and returned; the plugin still runs, and a service that is missing rejects when it is used.
   */
  load(candidate: Plugin, options: LoadOptions = {}): Shortfall {
    const plugin = asPlugin(candidate);
    const commands = Object.keys(plugin.commands ?? {});
    const rival =
      this.#loaded.get(plugin.name) ??
      commands.map((name) => this.#ownerOf(name)).find(Boolean) ??
      Object.keys(plugin.tools ?? {})
        .map((name) => this.#ownerOf(name, "tools"))
        .find(Boolean);
    if (rival) {
      throw new PluginError(
        "invalid_plugin",
        `${plugin.name} has the same tool, name or command as ${rival.plugin.name}, which is loaded; remove one of them`,
      );
    }
    const running = new RunningPlugin(plugin, options, this.#around);
    const { info } = this.#around;
    const wanted = new Set([...plugin.observers, ...plugin.decisions].map(({ hook }) => hook));
    const hooks = [...wanted].filter((hook) => !info.has(hook));
    const services = plugin.needs.filter((service) => !info.has(service));
    if (hooks.length > 0) running.log.warn(`${info.name} never fires ${hooks.join(", ")}`);
    // The configuration is lent to command lines only, so its absence elsewhere is no news.
    const missed = services.filter((service) => service !== "config");
    if (missed.length > 0) running.log.warn(`${info.name} does not offer ${missed.join(", ")}`);
    this.#loaded.set(plugin.name, running);
    running.start();
    this.#around.notices.resume(plugin.name);
    return { hooks, services };
  }

  async unload(name: string): Promise<void> {
    const running = this.#loaded.get(name);
    this.#loaded.delete(name);
    await running?.close();
  }

  /** Hands an event to the plugins that watch it, and returns at once. */
  emit<H extends HookName>(hook: H, payload: Payload<H>, call: Call = {}): void {
    for (const running of this.#addressed(call)) {
      running.filter.note(hook, payload);
      for (const observer of running.plugin.observers) {
        if (observer.hook !== hook) continue;
        if (!call.filtered && !running.filter.admits(observer, payload)) continue;
        try {
          const event = observer.pick(payload, call.origin ?? {});
          const ctx = running.context(call);
          running.enqueue(hook, () => observer.handle(event, ctx), sessionOf(call, payload));
        } catch (error) {
          running.report(hook, error);
        }
      }
    }
  }

  /** Emits the event, then asks the plugins that decide it and returns their combined verdict. */
  decide<H extends DecidingHook>(
    hook: H,
    payload: Payload<H>,
    call: DecisionCall = {},
  ): Promise<Verdicts[H] | undefined> {
    this.emit(hook, payload, call);
    return this.ask(hook, payload, call);
  }

  /** `decide` without the `emit`, for a host that delivers to watchers separately. */
  async ask<H extends DecidingHook>(
    hook: H,
    payload: Payload<H>,
    call: DecisionCall = {},
  ): Promise<Verdicts[H] | undefined> {
    const rule = VERDICT_RULES[hook];
    const answers: Answer[] = [];
    let combined: Verdicts[H] | undefined;
    for (const running of this.#addressed(call)) {
      const decision = running.plugin.decisions.find((each) => each.hook === hook);
      if (!decision || !(call.filtered || concerns(running, decision, payload))) continue;
      const isFed = rule.feeds && combined !== undefined;
      const asked = isFed ? { ...payload, [rule.feeds as string]: combined } : payload;
      const answer = await ask(running, decision, asked, call);
      answers.push(answer);
      const verdict = answer.verdict as Verdicts[H] | undefined;
      if (verdict === undefined) continue;
      combined = combined === undefined ? verdict : rule.merge(combined, verdict);
      if (rule.isFinal(combined)) break;
    }
    const actionOf = (verdict: unknown): unknown =>
      (verdict as { action?: string } | undefined)?.action;
    const settle = (counted: boolean): void => {
      for (const { verdict, settle } of answers) {
        const overruled = verdict !== undefined && actionOf(verdict) !== actionOf(combined);
        settle(counted && !overruled);
      }
    };
    if (call.acknowledged) call.acknowledged.then(settle, () => settle(false));
    else settle(true);
    return combined;
  }

  /** Runs a line such as `/stop-log 7d`. Resolves to `undefined` if no plugin has that command. */
  async command(line: string, call: CommandCall = {}): Promise<CommandResult | undefined> {
    const { name, args } = parseCommandLine(line);
    const running = this.#ownerOf(name);
    return running && runCommand(running, name, args, call);
  }

  /** The tools to offer the model on this caller's turn. */
  async toolsFor(origin: Origin = {}): Promise<ToolManifest[]> {
    const tools = toolsOf(this.plugins).filter(({ webhooks }) => webhooks || !isWebhook(origin));
    const owners = ownersFor(this.#around.host.owners, origin);
    const isOwner = tools.some(({ ownerOnly }) => ownerOnly) && (await owners.includes());
    return tools.filter(({ ownerOnly }) => isOwner || !ownerOnly);
  }

  /** Runs a plugin's tool with the model's arguments. Every failure is a result for the model. */
  async tool(name: string, args: unknown, call: PluginToolCall = {}): Promise<ToolResult> {
    const running = this.#ownerOf(name, "tools");
    return running ? runTool(running, name, args, call) : toolError(`There is no tool ${name}.`);
  }

  /** Runs a plugin's own command line and returns its exit code. */
  cli(name: string, argv: string[], terminal: CliExtras): Promise<number> {
    return this.#inTerminal(name, "command line", terminal, (running) => {
      const { cli } = running.plugin;
      if (!cli) throw new PluginError("usage", `${name} has no subcommands`);
      return cli.run(argv, { ...running.context({ unprompted: true }), ...terminal });
    });
  }

  /** Lets a plugin take back its changes to the host's configuration. Returns an exit code. */
  uninstall(name: string, terminal: CliExtras): Promise<number> {
    return this.#inTerminal(name, "uninstall", terminal, async (running) => {
      await running.plugin.uninstall?.({ ...running.context({ unprompted: true }), ...terminal });
      return 0;
    });
  }

  /** Runs a plugin's worker until it returns. Its failure is reported, and thrown. */
  async work(name: string, control: WorkerExtras): Promise<void> {
    const running = this.#require(name);
    await running.lane.reached();
    try {
      await running.enter(() =>
        running.plugin.worker?.run({ ...running.context({ unprompted: true }), ...control }),
      );
    } catch (error) {
      running.report("worker", error);
      throw error;
    }
  }

  /** A context of a loaded plugin, for a caller that reads its ledger outside a command. */
  context(name: string, call: Call = {}): BaseContext {
    return this.#require(name).context(call);
  }

  /** `ctx.notice` on a plugin's behalf, whether or not it is loaded. */
  notice(plugin: string, key: string, text: string | undefined): void {
    this.#around.notices.set(plugin, key, text);
  }

  /** All the mistakes that the host now finds in a plugin's settings. An owner hears each once. */
  noticeSettings(plugin: string, mistakes: readonly string[]): void {
    this.#around.notices.setSettingProblems(plugin, "host", mistakes);
  }

  health(name: string): Health {
    return { ...this.#require(name).health };
  }

  /** Records events that the host lost on their way to a plugin, for `ctx.health()`. */
  countDropped(name: string, events: number): void {
    this.#require(name).health.dropped += events;
  }

  /** Resolves once the plugin has handled the events emitted so far. */
  handled(name: string): Promise<void> {
    return this.#require(name).lane.reached();
  }

  /** Resolves when no event is queued and no background work runs. Timers are not awaited. */
  async idle(): Promise<void> {
    for (let wasBusy = true; wasBusy; ) {
      wasBusy = false;
      for (const running of this.#loaded.values()) {
        if (running.isIdle) continue;
        wasBusy = true;
        await running.idle();
      }
      if (this.#around.notices.isBusy) {
        wasBusy = true;
        await this.#around.notices.idle();
      }
    }
  }

  /** Puts off what plugins `defer` until `feed` ends, so that rows are written in batches. */
  async inBulk(feed: () => Promise<void>): Promise<void> {
    const held: (() => void)[] = [];
    this.#around.held = held;
    try {
      await feed();
    } finally {
      this.#around.held = undefined;
      for (const start of held) start();
      await this.idle();
    }
  }

  /** Stops every plugin, once it has written what it holds. */
  async close(): Promise<void> {
    await Promise.all([...this.#loaded.values()].map((running) => running.close()));
    this.#loaded.clear();
    await this.#around.notices.close();
  }

  #addressed({ plugin }: Call): RunningPlugin[] {
    if (plugin === undefined) return [...this.#loaded.values()];
    const running = this.#loaded.get(plugin);
    return running ? [running] : [];
  }

  #ownerOf(name: string, kind: "commands" | "tools" = "commands"): RunningPlugin | undefined {
    return [...this.#loaded.values()].find(({ plugin }) => Object.hasOwn(plugin[kind] ?? {}, name));
  }

  #require(name: string): RunningPlugin {
    const running = this.#loaded.get(name);
    if (!running) throw new PluginError("usage", `${name} is not loaded; load it first`);
    return running;
  }

  async #inTerminal(
    name: string,
    where: string,
    terminal: CliExtras,
    work: (running: RunningPlugin) => number | Promise<number>,
  ): Promise<number> {
    const running = this.#require(name);
    await running.lane.reached();
    try {
      return await running.enter(() => work(running));
    } catch (error) {
      const { status, message } = explainFailure(running, where, error);
      terminal.printError(message);
      return status === "usage" ? 2 : 1;
    }
  }

  #announce(
    plugin: string,
    { to }: OutgoingMessage,
    { message_ids, chat_id = to.chat_id }: SentMessage,
  ): void {
    const { platform, thread_id } = to;
    this.emit(
      "gateway_platform_event",
      {
        platform,
        event_type: "message_sent",
        payload: { chat_id, thread_id, message_ids, plugin },
      },
      { origin: { platform, chat_id, thread_id } },
    );
  }
}
