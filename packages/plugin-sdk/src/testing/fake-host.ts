import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Call, DecisionCall } from "../call.ts";
import type { HostFeature, LogLevel } from "../context.ts";
import { PluginError } from "../errors.ts";
import type { HookName } from "../hooks/catalog.ts";
import type { HookEvent } from "../hooks/events.ts";
import type { DecidingHook, Verdicts } from "../hooks/verdicts.ts";
import { createManualClock, type ManualClock } from "../host/clock.ts";
import type { CommandCall } from "../host/commands.ts";
import { Dispatcher, type Payload } from "../host/dispatcher.ts";
import { folderSkills } from "../host/folder-skills.ts";
import type { Problem } from "../host/host.ts";
import { pluginDataDir } from "../host/paths.ts";
import type { PluginToolCall } from "../host/tools.ts";
import type { Origin } from "../origin.ts";
import { listedOwners, type Owner } from "../owners.ts";
import type { Plugin } from "../plugin.ts";
import type { HostModelRequest } from "../services/model.ts";
import { fakeModel, type ScriptedAnswer } from "../services/model.ts";
import { type FakeMessage, fakeSend } from "../services/send.ts";
import type { HostServices } from "../services/table.ts";

const DEFAULT_START = Date.UTC(2026, 0, 15, 12) / 1000;

export interface FakeHostOptions {
  plugins: readonly Plugin[];
  /** By default a scratch folder, which `close` deletes. */
  home?: string;
  /** Epoch seconds. Default: noon on 15 January 2026, UTC. */
  now?: number;
  /** Default `UTC`. */
  timeZone?: string;
  /** By plugin name. */
  settings?: Readonly<Record<string, unknown>>;
  secrets?: Readonly<Record<string, string>>;
  /** The origin of calls that name none. */
  origin?: Origin;
  /** Default: every caller is one. A bare id's direct chat is on Telegram. */
  owners?: readonly Owner[];
  /** As in Hermes, a wrong setting takes its default and an owner is told. Default: it throws. */
  tolerant?: boolean;
  /** Default: every hook. */
  hooks?: readonly HookName[];
  /** Default: `resident` and `tools`. */
  features?: readonly HostFeature[];
  /** Replaces the fake's services; `undefined` takes one away. */
  services?: HostServices;
}

/** Refuses a field that the hook lacks. A recorded payload, typed as any record, may have more. */
type KnownFields<Given, Event> = string extends keyof Given | keyof Event
  ? unknown
  : Given extends readonly unknown[] | string | number | boolean | null | undefined
    ? unknown
    : NoInfer<{
        [K in keyof Given]: K extends keyof Event
          ? KnownFields<Given[K], NonNullable<Event[K]>>
          : never;
      }>;

/** The real dispatcher with a settable clock, a scripted model and a list of sent messages. */
export class FakeHost {
  readonly home: string;
  readonly sent: FakeMessage[] = [];
  readonly modelRequests: HostModelRequest[] = [];
  /** Every failure of a plugin. A test of the good path expects this to be empty. */
  readonly problems: Problem[] = [];
  readonly logs: { level: LogLevel; plugin: string; message: string }[] = [];
  /** While this is true, sending fails as if the chat platform were down. */
  offline = false;
  /** For calls that must not wait for background work, as the methods here do. */
  dispatcher: Dispatcher;
  readonly #options: FakeHostOptions;
  readonly #clock: ManualClock;
  readonly #answers: ScriptedAnswer[] = [];
  #lastMessageId = 100;

  constructor(options: FakeHostOptions) {
    this.#options = options;
    this.home = options.home ?? mkdtempSync(join(tmpdir(), "hermes-fake-host-"));
    this.#clock = createManualClock(options.now ?? DEFAULT_START);
    this.dispatcher = this.#start();
  }

  get now(): number {
    return this.#clock.now();
  }

  dataDir(plugin: string): string {
    return pluginDataDir(this.home, plugin);
  }

  /** The next id in the one sequence that the user's and the bot's messages share. */
  nextMessageId(): string {
    return String(++this.#lastMessageId);
  }

  /** Queues the model's next answers. A call with none queued fails. */
  answerWith(...answers: ScriptedAnswer[]): void {
    this.#answers.push(...answers);
  }

  async emit<H extends HookName, P extends Payload<H> = Payload<H>>(
    hook: H,
    payload: P & KnownFields<P, HookEvent<H>>,
    call?: Call,
  ): Promise<void> {
    this.dispatcher.emit(hook, payload, { origin: this.#options.origin, ...call });
    await this.dispatcher.idle();
  }

  async decide<H extends DecidingHook, P extends Payload<H> = Payload<H>>(
    hook: H,
    payload: P & KnownFields<P, HookEvent<H>>,
    call?: DecisionCall,
  ): Promise<Verdicts[H] | undefined> {
    const verdict = await this.dispatcher.decide(hook, payload, {
      origin: this.#options.origin,
      ...call,
    });
    await this.dispatcher.idle();
    return verdict;
  }

  /** Runs a slash command and returns its reply, with a blank line between messages. */
  async command(line: string, call?: CommandCall): Promise<string> {
    const result = await this.dispatcher.command(line, { origin: this.#options.origin, ...call });
    if (!result) throw new PluginError("usage", `no loaded plugin has the command in "${line}"`);
    await this.dispatcher.idle();
    return result.parts.join("\n\n");
  }

  /** Calls a tool as the model would, and returns what the model would read. */
  async tool(name: string, args: unknown = {}, call?: PluginToolCall): Promise<string> {
    const whose = { origin: this.#options.origin, ...call };
    const { text, status } = await this.dispatcher.tool(name, args, whose);
    const ended = { tool_name: name, args, result: text, status };
    return (
      (await this.decide("transform_tool_result", ended as Record<string, unknown>, whose)) ?? text
    );
  }

  /** Sets the clock, in epoch seconds, firing the timers that fall due on the way. */
  async setTime(time: number): Promise<void> {
    await this.dispatcher.idle();
    await this.#clock.moveTo(time, () => this.dispatcher.idle());
  }

  advance(seconds: number): Promise<void> {
    return this.setTime(this.now + seconds);
  }

  /** Stops the plugins and starts them again on the same home. */
  async restart(): Promise<void> {
    await this.dispatcher.close();
    this.dispatcher = this.#start();
    await this.dispatcher.idle();
  }

  async close(): Promise<void> {
    await this.dispatcher.close();
    if (this.#options.home === undefined) rmSync(this.home, { recursive: true, force: true });
  }

  #start(): Dispatcher {
    const {
      plugins,
      settings,
      secrets,
      hooks,
      features = ["resident", "tools"],
      timeZone = "UTC",
      services,
      owners,
      tolerant,
    } = this.#options;
    const dispatcher = new Dispatcher({
      name: "the fake host",
      home: this.home,
      hooks,
      features,
      timeZone,
      clock: this.#clock,
      owners: owners && listedOwners(owners, "telegram"),
      log: (level, plugin, message) => this.logs.push({ level, plugin, message }),
      onProblem: (problem) => this.problems.push(problem),
      services: {
        send: fakeSend(this),
        model: fakeModel(this.modelRequests, this.#answers),
        skills: folderSkills(this.home),
        ...services,
      },
    });
    for (const plugin of plugins)
      dispatcher.load(plugin, { settings: settings?.[plugin.name], secrets, tolerant });
    return dispatcher;
  }
}

export function createFakeHost(options: FakeHostOptions): FakeHost {
  return new FakeHost(options);
}
