import { join } from "node:path";
import {
  errorMessage,
  type LogLevel,
  type OutgoingMessage,
  PluginError,
  type SentMessage,
} from "@hermes/plugin-sdk";
import { EmbeddedHost, type HostDeclaration, withinTime } from "@hermes/plugin-sdk/host";
import type { Bot, User } from "node-telegram-bot-api";
import { sweepAudio } from "./audio.ts";
import { menuOf } from "./commands.ts";
import { Connection } from "./connection.ts";
import { declaration, MODEL_HOOKS, PLATFORM } from "./declaration.ts";
import { Journal, type Unfinished } from "./journal.ts";
import { checkAllowList, type TelegramOptions } from "./options.ts";
import { Router, UPDATE_KINDS } from "./router.ts";
import { Sender } from "./sender.ts";
import type { Surroundings } from "./surroundings.ts";

const CLOSING_MS = 5000;
const FLUSHING_MS = 60_000;
const RESTARTED = "I was stopped before I could answer this. If you still need it, send it again.";

function declarationFor({ transcribe, firesModelHooks }: TelegramOptions): HostDeclaration {
  const absent = [...(firesModelHooks ? [] : MODEL_HOOKS), !transcribe && "pre_transcription"];
  return { ...declaration, hooks: declaration.hooks.filter((hook) => !absent.includes(hook)) };
}

function logToStderr(level: LogLevel, source: string, message: string): void {
  if (level === "warn" || level === "error") process.stderr.write(`${source}: ${message}\n`);
}

/** Plugins and an agent on one bot. The bot's own handlers see each update first. */
export class TelegramHost {
  /** The plugins, their skills and their dispatcher. */
  readonly embedded: EmbeddedHost;
  readonly #bot: Bot;
  readonly #allowed: string[];
  readonly #around: Surroundings;
  readonly #stopper = new AbortController();
  #router: Router | undefined;
  #workers: Promise<unknown> = Promise.resolve();
  #started: Promise<User> | undefined;
  #closed: Promise<void> | undefined;

  constructor(bot: Bot, options: TelegramOptions) {
    const { model, onProblem, log: write = logToStderr } = options;
    this.#allowed = checkAllowList(options.allow);
    if (typeof options.agent !== "function") {
      throw new PluginError("usage", "pass agent, a function from a request to the reply's text");
    }
    this.#bot = bot;
    const connection = new Connection(bot?.api);
    const sender = new Sender(connection);
    const log: typeof write = (level, source, text) =>
      write(level, source, connection.redact(text));
    const warn = (message: string): void => log("warn", PLATFORM, message);
    const host: EmbeddedHost = new EmbeddedHost(
      declarationFor(options),
      {
        ...options,
        log,
        onProblem: (problem) =>
          onProblem?.({ ...problem, message: connection.redact(problem.message) }),
      },
      {
        send: (message) => this.#send(message),
        model: model && ((request, caller) => model(request, caller, host)),
      },
    );
    const folder = join(host.home, "telegram", connection.botId);
    const journal = new Journal(join(folder, "updates.json"), warn);
    const audioFolder = join(folder, "audio");
    this.embedded = host;
    this.#around = { options, host, connection, sender, journal, audioFolder, warn };
  }

  /** Checks the token, sets the menu and takes the bot's updates from now on. Returns the bot. */
  start(): Promise<User> {
    this.#started ??= this.#start().catch(async (error) => {
      await this.close();
      throw this.#around.connection.explain(error);
    });
    return this.#started;
  }

  /**
   * Starts, and polls until `close`. It rejects with an explanation when Telegram refuses the token
   * or another program polls the bot. Name any further kinds of update that your handlers need.
   */
  async run({ allowedUpdates = [] }: { allowedUpdates?: string[] } = {}): Promise<void> {
    const { connection, warn } = this.#around;
    let warnedAtMs = Number.NEGATIVE_INFINITY;
    await this.start();
    try {
      if (this.#stopper.signal.aborted) return;
      await this.#bot.startPolling(undefined, {
        allowedUpdates: [...new Set([...UPDATE_KINDS, ...allowedUpdates])],
        onError(error) {
          if (performance.now() - warnedAtMs < 60_000) return;
          warnedAtMs = performance.now();
          warn(`${connection.explain(error).message}; still trying`);
        },
      });
    } catch (error) {
      throw connection.explain(error);
    } finally {
      await this.close();
    }
  }

  /** For a webhook in a function: waits for the turns under way, then for the plugins' work. */
  async flush({ timeoutMs = FLUSHING_MS }: { timeoutMs?: number } = {}): Promise<boolean> {
    const deadline = performance.now() + timeoutMs;
    const answered = Promise.resolve(this.#router?.idle()).then(() => this.#around.journal.saved);
    const isAnswered = await withinTime(
      answered.then(() => true),
      timeoutMs,
      () => false,
    );
    return isAnswered && this.embedded.flush({ timeoutMs: deadline - performance.now() });
  }

  /** Stops polling, ends the turns and lets the plugins write what they hold. */
  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #start(): Promise<User> {
    const { connection, journal, host, options, audioFolder, warn } = this.#around;
    const unfinished = await journal.open();
    const me = await connection.call((api, signal) => api.getMe(signal));
    await this.#setMenu().catch((error) =>
      warn(`the command menu was not set: ${connection.explain(error).message}`),
    );
    await sweepAudio(audioFolder).catch((error) => warn(errorMessage(error)));
    const router = new Router(this.#around, this.#allowed, me);
    this.#router = router;
    this.#bot.use(async ({ update }, next) => {
      if (!(await router.take(update))) await next();
    });
    for (const message of unfinished) void this.#apologise(message);
    const control = { ready: (): void => undefined, signal: this.#stopper.signal };
    const workers = host.dispatcher.plugins.filter(
      ({ worker }) => worker && (!worker.optIn || options.workers?.includes(worker.name)),
    );
    // The dispatcher reports a worker's failure, and the bot goes on without it.
    this.#workers = Promise.allSettled(
      workers.map(({ name }) => host.dispatcher.work(name, control)),
    );
    return me;
  }

  async #setMenu(): Promise<void> {
    const { connection, host, options } = this.#around;
    const own = options.commands ?? [];
    const ours = menuOf(host).filter(
      ({ command }) => !own.some((each) => each.command === command),
    );
    const commands = [...own, ...ours].slice(0, 100);
    await connection.call((api, signal) => api.setMyCommands({ commands }, signal));
  }

  async #apologise(message: Unfinished): Promise<void> {
    const { sender, journal, warn } = this.#around;
    await sender
      .send(message, RESTARTED, { replyTo: message.message_id })
      .catch((error) => warn(errorMessage(error)));
    await journal.finish(message);
  }

  async #send({ to, text, replyTo }: OutgoingMessage): Promise<SentMessage> {
    // Not "refused": a gateway that shares this home may still deliver it from the outbox.
    if (to.platform !== PLATFORM) {
      throw new PluginError("unavailable", `this host reaches only telegram, not ${to.platform}`);
    }
    const chat_id = to.chat_id ?? this.#allowed[0] ?? "";
    const message_ids = await this.#around.sender.send({ ...to, chat_id }, text, { replyTo });
    return { message_ids, chat_id };
  }

  async #close(): Promise<void> {
    const { host, connection, journal } = this.#around;
    this.#stopper.abort();
    this.#bot.stop();
    const work = Promise.all([this.#router?.close(), this.#workers]);
    await withinTime<unknown>(work, CLOSING_MS, () => undefined);
    await host.close();
    connection.close();
    await journal.saved;
  }
}

/** Puts plugins and an agent on a bot. It throws without an allow-list. Call `run` to begin. */
export function attach(bot: Bot, options: TelegramOptions): TelegramHost {
  return new TelegramHost(bot, options);
}
