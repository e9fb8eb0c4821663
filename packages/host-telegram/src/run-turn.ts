import { once } from "node:events";
import { cutText, errorMessage, inlineText, isRecord } from "@hermes/plugin-sdk";
import { SKILL_VIEW, type ToolDescription, type Turn } from "@hermes/plugin-sdk/host";
import { type Ask, approveWith, CLARIFY, clarify } from "./clarify.ts";
import type { Incoming } from "./incoming.ts";
import type { AgentTool, HistoryEntry, PluginTool } from "./options.ts";
import type { Questions } from "./questions.ts";
import { type Author, answer, type Surroundings } from "./surroundings.ts";

const TYPING_MS = 4500;
const LONGEST_QUOTE = 500;

/** A message that plugins have let through, with their rewrite and its downloaded voice note. */
export interface Request extends Incoming {
  voiceFile?: string | undefined;
}

/** Settles with `work`, or rejects on abort, for an agent that ignores its signal. */
function untilAborted<Result>(
  work: Result | Promise<Result>,
  signal: AbortSignal,
): Promise<Result> {
  const aborted = signal.aborted ? Promise.resolve() : once(signal, "abort");
  return Promise.race([work, aborted.then(() => Promise.reject(signal.reason))]);
}

/** One message on its way from the user, through the agent, to a reply. */
export class RunningTurn {
  readonly turn: Turn;
  readonly #around: Surroundings;
  readonly #questions: Questions;
  readonly #request: Request;
  readonly #author: Author;
  readonly #stopper = new AbortController();

  constructor(around: Surroundings, questions: Questions, request: Request) {
    const session_id = around.journal.sessionId(request.seat.session_key);
    const origin = { ...request.seat, session_id };
    this.#around = around;
    this.#questions = questions;
    this.#request = { ...request, seat: origin };
    const model = around.options.labels?.model;
    this.turn = around.host.turn({
      origin,
      names: request.names,
      model,
      approve: approveWith(this.#ask),
    });
    this.#author = { turn_id: this.turn.id, session_id };
  }

  abort(): void {
    this.#stopper.abort();
  }

  /** Returns the exchange to remember, if there was one. */
  async run(history: readonly HistoryEntry[]): Promise<HistoryEntry[]> {
    const { signal } = this.#stopper;
    const typing = setInterval(() => this.#showTyping(), TYPING_MS);
    this.#showTyping();
    let exchange: HistoryEntry[] = [];
    let reply: string;
    try {
      const message = await untilAborted(this.#compose(), signal);
      reply = await this.turn.finish(await this.#askAgent(message, history));
      exchange = [
        { role: "user", content: message },
        { role: "assistant", content: reply },
      ];
    } catch (error) {
      if (signal.aborted) return [];
      const reason = this.#around.connection.redact(errorMessage(error));
      this.turn.fail();
      this.#around.warn(`a turn failed: ${reason}`);
      reply = `I could not answer that: ${inlineText(reason, 300)}`;
    } finally {
      clearInterval(typing);
    }
    if (signal.aborted) return [];
    // Closes any question that the agent left open.
    this.abort();
    const silent = reply.trim() === "";
    await answer(this.#around, this.#request.seat, silent ? "(No reply.)" : reply, this.#author);
    return silent ? [] : exchange;
  }

  readonly #ask: Ask = (question) =>
    this.#questions.ask(this.#request.seat, question, this.#author, this.#stopper.signal);

  /** The user's message as Hermes would put it: a transcript in double quotes, then the text. */
  async #compose(): Promise<string> {
    const { text, kind, voiceFile } = this.#request;
    if (voiceFile)
      return [`"${await this.#transcribe(voiceFile)}"`, text].filter(Boolean).join("\n\n");
    if (kind === "text" || kind === "command") return text;
    return `[The user attached a ${kind} file, which you cannot open.]\n\n${text}`;
  }

  async #transcribe(file: string): Promise<string> {
    const { options, host } = this.#around;
    const { speechProvider: provider = "custom", speechModel: model } = options.labels ?? {};
    const hints = await host.dispatcher.decide(
      "pre_transcription",
      { file_path: file, provider, model, source: "gateway" },
      { origin: this.turn.origin },
    );
    const words = await options.transcribe?.({ ...hints, file, signal: this.#stopper.signal });
    if (!words?.trim()) throw new Error("no words could be heard; say it again, or type it");
    return words.trim();
  }

  async #askAgent(message: string, history: readonly HistoryEntry[]): Promise<string> {
    const { host, journal, options } = this.#around;
    const { turn } = this;
    const { signal } = this.#stopper;
    const { seat, quoted } = this.#request;
    const isFirst = journal.beginTurn(seat.session_key);
    const context = await turn.begin(message, {
      isFirst,
      history: [...history, { role: "user", content: message }],
    });
    signal.throwIfAborted();
    const quote =
      quoted?.text && `[Replying to: ${JSON.stringify(cutText(quoted.text, LONGEST_QUOTE, "…"))}]`;
    const text = [quote, message, context].filter(Boolean).join("\n\n");
    const tools = {
      skill_view: this.#tool(SKILL_VIEW, (args) => host.viewSkill(args)),
      clarify: this.#tool(CLARIFY, (args) => clarify(args, turn, this.#ask)),
    };
    const pluginTools = host.toolsFor(turn.origin).map((each) => this.#pluginTool(each));
    const reply = await untilAborted(
      options.agent({ text, history, tools, pluginTools, turn, host, signal }),
      signal,
    );
    if (typeof reply !== "string") throw new Error("the agent function must return a string");
    return reply;
  }

  #tool(description: ToolDescription, run: AgentTool["run"]): AgentTool {
    return {
      ...description,
      run: (args, callId) =>
        this.turn.tool(description.name, isRecord(args) ? args : {}, run, callId),
    };
  }

  #pluginTool({ name, description, parameters }: ToolDescription): PluginTool {
    const { turn } = this;
    async function run(args: unknown, callId?: string): Promise<string> {
      const call = await turn.startTool(name, isRecord(args) ? args : {}, callId);
      const { status, text } = await turn.pluginTool(name, call.args);
      call.succeeded(status === "ok" ? text : JSON.parse(text));
      return (await call.transform(text)) ?? text;
    }
    return {
      name,
      description,
      parameters,
      run: (args, callId) => run(args, callId).catch(errorMessage),
    };
  }

  #showTyping(): void {
    const { seat } = this.#request;
    if (this.#questions.isOpen(seat)) return;
    const place = { chat_id: seat.chat_id, message_thread_id: Number(seat.thread_id) || undefined };
    this.#around.connection.api
      .sendChatAction({ ...place, action: "typing" }, this.#stopper.signal)
      .catch(() => undefined);
  }
}
