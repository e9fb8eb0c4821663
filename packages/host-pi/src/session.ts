import { errorMessage, type Origin, PluginError } from "@hermes/plugin-sdk";
import {
  type Caller,
  EmbeddedHost,
  type EmbedOptions,
  type HostModelRequest,
  ModelCall,
  makeSideCall,
  type StartedToolCall,
  type ToolResult,
  type Turn,
} from "@hermes/plugin-sdk/host";
import { declaration } from "./declaration.ts";
import { callsTools, describeModel, textOf, toAnswer, withMoreText, withText } from "./messages.ts";
import type { Message, PiApi, PiContext, PiEvents } from "./pi-api.ts";
import { invokedSkill, skillAt, skillsOf } from "./skills.ts";

interface Running {
  turn: Turn;
  /** What the plugins add to the user's message, and that message's place among the user's. */
  context?: string | undefined;
  position: number;
  call?: ModelCall | undefined;
  /** The HTTP status of that call, if it was a failure. */
  status?: number | undefined;
  step: number;
  retries: number;
  tools: Map<string, StartedToolCall>;
  /** The reply that a plugin gave in place of the model call that was aborted for it. */
  standIn?: string | undefined;
  /** `/new` was asked for. */
  replaced?: boolean;
}

/** Without a UI, notifications go nowhere and stdout belongs to Pi. */
export function show(ctx: PiContext, text: string, type: "info" | "warning" | "error"): void {
  if (ctx.hasUI) ctx.ui.notify(text, type);
  else process.stderr.write(`${text}\n`);
}

/** One Pi session's plugins, and the translation of its events into hooks. */
export class Session {
  readonly host: EmbeddedHost;
  readonly origin: Origin & { session_id: string };
  /** A plugin blocked the latest model call. */
  isBlocked = false;
  readonly #pi: PiApi;
  readonly #ctx: PiContext;
  #running: Running | undefined;

  constructor(pi: PiApi, ctx: PiContext, options: EmbedOptions) {
    const session_id = ctx.sessionManager.getSessionId();
    this.origin = { platform: "pi", session_id, session_key: `pi:${session_id}` };
    this.#pi = pi;
    this.#ctx = ctx;
    const log: EmbedOptions["log"] = (level, plugin, message) => {
      if (level !== "warn" && level !== "error") return;
      try {
        show(ctx, `${plugin}: ${message}`, level === "warn" ? "warning" : "error");
      } catch {
        // Pi's context throws once its session is over.
        process.stderr.write(`${plugin}: ${message}\n`);
      }
    };
    this.host = new EmbeddedHost(
      declaration,
      // Whoever sits at the terminal is an owner.
      { log, ...options, owners: undefined },
      {
        model: (request, caller) => this.#sideCall(request, caller),
        locateSkill: async (wanted) => skillsOf(pi).find(({ name }) => name === wanted),
      },
    );
  }

  /** Comes before every model call. A queued message has no start event, so turns begin here. */
  async request({ messages }: PiEvents["context"], ctx: PiContext): Promise<object | undefined> {
    if (ctx.isIdle()) return undefined;
    const running =
      this.#running?.turn.ended === false ? this.#running : await this.#begin(messages, ctx);
    const { turn, step } = running;
    running.standIn = await turn.beforeModelCall({
      ...describeModel(ctx.model),
      api_request_id: `${turn.id}:api:${step}`,
      api_call_count: step,
      request: { model: ctx.model?.id, messages },
    });
    this.isBlocked = running.standIn !== undefined;
    // Pi has no way to refuse a call, but it sends none that is aborted.
    if (this.isBlocked) return void ctx.abort();
    this.#startCall(running, ctx);
    const asked = messages.filter(({ role }) => role === "user")[running.position];
    const { context } = running;
    if (!context) return undefined;
    return {
      messages: messages.map((each) => (each === asked ? withMoreText(each, context) : each)),
    };
  }

  response({ status }: PiEvents["after_provider_response"], ctx: PiContext): void {
    const running = this.#running;
    if (!running?.call) return;
    if (running.status !== undefined) {
      // The provider's client tried again by itself, and this is all that shows of the failure.
      running.call.failed({ status: running.status });
      running.retries++;
      this.#startCall(running, ctx);
    }
    running.status = status >= 400 ? status : undefined;
  }

  update({ assistantMessageEvent: { type, delta = "" } }: PiEvents["message_update"]): void {
    if (type === "text_delta") this.#running?.call?.delta(delta);
  }

  async message({ message }: PiEvents["message_end"], ctx: PiContext): Promise<object | undefined> {
    const running = this.#running;
    if (!running || message.role !== "assistant") return undefined;
    const { call, standIn } = running;
    if (standIn !== undefined) {
      running.standIn = undefined;
      const reply = withText(message, await running.turn.finish(standIn));
      return { message: { ...reply, stopReason: "stop", errorMessage: undefined } };
    }
    if (!call) return undefined;
    running.call = undefined;
    const { stopReason, errorMessage: problem } = message;
    // A stop carries an error message too.
    if (stopReason === "aborted" || (stopReason === "error" && ctx.signal?.aborted))
      return void call.cancelled();
    if (stopReason === "error") {
      running.retries++;
      return void call.failed({ status: running.status, message: problem });
    }
    const answer = toAnswer(message);
    call.succeeded(answer);
    running.step++;
    running.retries = 0;
    if (callsTools(message)) return undefined;
    const text = await running.turn.finish(answer.text);
    return text === answer.text ? undefined : { message: withText(message, text) };
  }

  async toolCall({
    toolName,
    toolCallId,
    input,
  }: PiEvents["tool_call"]): Promise<object | undefined> {
    const running = this.#running;
    if (!running) return undefined;
    try {
      const call = await running.turn.startTool(toolName, { ...input }, toolCallId);
      running.tools.set(toolCallId, call);
      Object.assign(input, call.args);
      return undefined;
    } catch (refusal) {
      return { block: true, reason: errorMessage(refusal) };
    }
  }

  pluginTool(name: string, args: unknown, signal?: AbortSignal): Promise<ToolResult> {
    return this.host.dispatcher.tool(name, args, { origin: this.origin, signal });
  }

  /** Comes for every tool that ran, before its result is shown or stored. */
  async toolResult(event: PiEvents["tool_result"], ctx: PiContext): Promise<object | undefined> {
    const call = await this.toolEnd({ ...event, result: event }, ctx);
    const text = await call?.transform(textOf(event));
    return text === undefined ? undefined : { content: withText(event, text).content };
  }

  /** Returns the call, unless its end is known already. */
  async toolEnd(
    event: PiEvents["tool_execution_end"],
    ctx: PiContext,
  ): Promise<StartedToolCall | undefined> {
    const running = this.#running;
    const call = running?.tools.get(event.toolCallId);
    if (!running || !call) return undefined;
    running.tools.delete(event.toolCallId);
    const output = textOf(event.result ?? {});
    if (event.isError) call.failed(output);
    else call.succeeded({ output });
    const wasRead = event.toolName === "read" && !event.isError;
    const skill = wasRead && (await skillAt(this.#pi, ctx.cwd, call.args.path));
    if (skill) running.turn.sawSkill(skill);
    return call;
  }

  switching({ reason }: PiEvents["session_before_switch"]): void {
    if (this.#running) this.#running.replaced = reason === "new";
  }

  /** Pi will do no more: retries and queued messages are over. */
  settled({ aborted }: PiEvents["agent_settled"]): void {
    const running = this.#running;
    this.#running = undefined;
    if (!running) return;
    running.call?.cancelled();
    if (aborted && running.replaced) running.turn.stop("Session reset", "new_command");
    else if (aborted) running.turn.stop("Stop requested", "user_abort");
    else if (running.retries > 0) running.turn.fail();
    // A tool ended the run, so there is no reply.
    else running.turn.complete(undefined);
  }

  async #begin(messages: Message[], ctx: PiContext): Promise<Running> {
    const turn = this.host.turn({
      origin: this.origin,
      model: ctx.model?.id,
      approvalSurface: "cli",
      approve: ctx.hasUI
        ? async ({ tool, message }) => {
            const { signal } = ctx;
            if (await ctx.ui.confirm(`Run ${tool}?`, message, { signal })) return "once";
            return signal?.aborted ? "cancelled" : "deny";
          }
        : undefined,
    });
    const history = messages
      .filter(({ role }) => role === "user" || role === "assistant")
      .map((message) => ({ role: message.role, content: textOf(message) }));
    const asked = history.filter(({ role }) => role === "user");
    const running: Running = {
      turn,
      position: asked.length - 1,
      step: 1,
      retries: 0,
      tools: new Map(),
    };
    this.#running = running;
    const text = asked.at(-1)?.content ?? "";
    running.context = await turn.begin(text, { isFirst: history.length <= 1, history });
    const skill = invokedSkill(text);
    if (skill) turn.sawSkill(skill);
    return running;
  }

  #startCall(running: Running, { model }: PiContext): void {
    const { turn, step, retries: retry_count } = running;
    running.status = undefined;
    running.call = new ModelCall(turn, { ...describeModel(model), step, retry_count });
  }

  async #sideCall(request: HostModelRequest, caller: Caller): Promise<string> {
    const { model, modelRegistry } = this.#ctx;
    if (!model) throw new PluginError("unavailable", "Pi has no model; choose one with /model");
    return makeSideCall(this.host.dispatcher, request, caller, {
      ...describeModel(model),
      async complete({ system, signal }) {
        const messages = [{ role: "user", content: request.input, timestamp: Date.now() }];
        const limits = { signal, maxTokens: request.maxTokens, maxRetries: 0 };
        const reply = await modelRegistry.complete(
          model,
          { systemPrompt: system, messages },
          limits,
        );
        if (reply.stopReason !== "error" && reply.stopReason !== "aborted") return toAnswer(reply);
        throw new Error(reply.errorMessage ?? reply.stopReason);
      },
    });
  }
}
