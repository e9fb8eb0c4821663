import type { Origin } from "@hermes/plugin-sdk";
import {
  type Caller,
  EmbeddedHost,
  type EmbedOptions,
  endpointOf,
  type HostModelRequest,
  makeSideCall,
  parseCommandLine,
  type ToolResult,
} from "@hermes/plugin-sdk/host";
import { RecentMap } from "@hermes/plugin-sdk/turns";
import { declaration } from "./declaration.ts";
import { type ManifestFault, manifestFault } from "./manifest.ts";
import type {
  AgentEvent,
  CommandContext,
  Completer,
  Hooks,
  OpenClawApi,
  RunContext,
  ToolContext,
  ToolResultEvent,
} from "./openclaw-api.ts";
import { Run, textOf } from "./run.ts";
import { locateSkill, skillAt } from "./skills.ts";

const MOST_REMEMBERED = 500;
const WEBHOOK_SESSION = /^(agent:[^:]+:)?hook:/;
const SLASH_COMMAND = /^\/[a-z][\w-]{0,63}(@\w+)?(\s|$)/i;

function originOf(ctx: RunContext): Origin {
  const scheduled = ctx.trigger === "cron" || ctx.trigger === "heartbeat";
  const platform = scheduled ? "cron" : (ctx.channel ?? "openclaw");
  return {
    platform: WEBHOOK_SESSION.test(ctx.sessionKey ?? "") ? "webhook" : platform,
    chat_id: ctx.chatId,
    user_id: ctx.senderId,
    job_id: ctx.jobId,
    session_key: ctx.sessionKey,
    session_id: ctx.sessionId,
  };
}

const speakerOf = ({ sessionKey, channel, senderId }: RunContext): string =>
  JSON.stringify([sessionKey, channel, senderId]);

/** The plugins of one running gateway, and the runs that they watch. */
export class Gateway {
  readonly host: EmbeddedHost;
  readonly #api: OpenClawApi;
  readonly #fault: ManifestFault | undefined;
  readonly #runs = new RecentMap<string, Run>(MOST_REMEMBERED);
  readonly #latestBySession = new RecentMap<string | undefined, Run>(MOST_REMEMBERED);
  /** Commands spell a chat's id differently from runs, and plugins must see one chat. */
  readonly #chats = new RecentMap<string, string | undefined>(MOST_REMEMBERED);

  constructor(api: OpenClawApi, options: EmbedOptions) {
    this.#api = api;
    const log: EmbedOptions["log"] = (level, plugin, message) =>
      api.logger[level]?.(`${plugin}: ${message}`);
    this.host = new EmbeddedHost(
      declaration,
      { log, ...options },
      {
        model: (request, caller) => this.#sideCall(request, caller),
        locateSkill: (name, origin) => locateSkill(api, name, origin),
      },
    );
    this.#fault = manifestFault(api, this.host.dispatcher.plugins);
    if (this.#fault) api.logger.error?.(this.#fault.advice);
  }

  /** The run that a hook belongs to, which begins with the first hook to name it. */
  run(ctx: RunContext): Run | undefined {
    const { runId, sessionKey } = ctx;
    if (!runId) return undefined;
    const known = this.#runs.get(runId);
    if (known && !known.turn.ended) return known;
    const origin = { ...originOf(ctx), session_id: ctx.sessionId ?? sessionKey ?? runId };
    const run = new Run(this.host.turn({ origin, model: ctx.modelId }));
    this.#runs.set(runId, run);
    this.#latestBySession.set(sessionKey, run);
    if (ctx.chatId) this.#chats.set(speakerOf(ctx), ctx.chatId);
    return run;
  }

  /** Comes again for each retry of a run. */
  async prompt(event: Hooks["before_prompt_build"], ctx: RunContext): Promise<object> {
    const run = this.run(ctx);
    if (run && !run.context) {
      const history = event.messages
        .filter(({ role }) => role === "user" || role === "assistant")
        .map((message) => ({ role: message.role, content: textOf(message) }));
      const isFirst = !history.some(({ role }) => role === "assistant") && history.length <= 1;
      run.context = run.turn.begin(event.currentUserMessage ?? event.prompt, { isFirst, history });
    }
    const section = await this.host.systemPrompt({ skills: true });
    return { appendContext: await run?.context, appendSystemContext: section || undefined };
  }

  /** Comes once, before the prompt is built. Only here can a reply stand in for the first call. */
  async reply(
    { cleanedBody }: Hooks["before_agent_reply"],
    ctx: RunContext,
  ): Promise<object | undefined> {
    const run = this.run(ctx);
    const text = await run?.gate(this.#route(ctx.modelProviderId, ctx.modelId));
    if (!run || text === undefined) return undefined;
    await run.turn.begin(cleanedBody);
    run.turn.complete(text);
    return { handled: true, reply: { text } };
  }

  /** The reply of a run that a plugin has ended. */
  standIn({ runId = "" }: RunContext): string | undefined {
    return this.#runs.get(runId)?.standIn;
  }

  callStarted(event: Hooks["model_call_started"], ctx: RunContext): void {
    const route = { ...this.#route(event.provider, event.model), api_mode: event.api };
    this.run({ ...ctx, ...event })?.callStarted(route);
  }

  callEnded(event: Hooks["model_call_ended"]): void {
    this.#runs.get(event.runId)?.callEnded(event);
  }

  stored({ message }: Hooks["before_message_write"], { sessionKey }: RunContext): void {
    this.#latestBySession.get(sessionKey)?.stored(message);
  }

  event(event: AgentEvent): void {
    this.#runs.get(event.runId)?.event(event);
  }

  offers(name: string, ctx: ToolContext): boolean {
    const origin = originOf({
      ...ctx,
      channel: ctx.messageChannel,
      senderId: ctx.requesterSenderId,
    });
    return this.host.toolsFor(origin).some((tool) => tool.name === name);
  }

  pluginTool(
    name: string,
    args: unknown,
    { sessionKey }: ToolContext,
    signal?: AbortSignal,
  ): Promise<ToolResult> | undefined {
    return this.#latestBySession.get(sessionKey)?.turn.pluginTool(name, args, signal);
  }

  async toolCall(event: Hooks["before_tool_call"], ctx: RunContext): Promise<object | undefined> {
    if (!this.#fault?.holdsTools) return this.run(ctx)?.toolCall(event);
    return {
      block: true,
      blockReason: `A plugin must check every tool's result, and cannot. ${this.#fault.advice}`,
    };
  }

  async toolResult(
    event: ToolResultEvent,
    { runId = "" }: RunContext,
  ): Promise<object | undefined> {
    const run = this.#runs.get(runId);
    return run && { result: await run.toolResult(event) };
  }

  async toolEnd(event: Hooks["after_tool_call"], { runId = "" }: RunContext): Promise<void> {
    const run = this.#runs.get(runId);
    run?.toolEnd(event);
    if (!run || event.error || event.toolName !== "read") return;
    const skill = await skillAt(this.#api, event.params.path, run.turn.origin);
    if (skill) run.turn.sawSkill(skill);
  }

  /** OpenClaw's own commands show only as messages. Ours are announced when they run. */
  received({ content }: Hooks["message_received"], ctx: RunContext & { channelId?: string }): void {
    const name = SLASH_COMMAND.test(content) ? parseCommandLine(content).name : undefined;
    const run = this.#latestBySession.get(ctx.sessionKey);
    if (run) run.lastCommand = name;
    if (!name || this.host.commands.some((command) => command.name === name)) return;
    const origin = originOf({ ...ctx, channel: ctx.channelId });
    this.host.announceCommand(content, { origin, format: "chat" });
  }

  async command(name: string, ctx: CommandContext): Promise<string> {
    const prefix = `${ctx.channel}:`;
    const addressed = ctx.to?.startsWith(prefix) ? ctx.to.slice(prefix.length) : undefined;
    const origin = originOf({ ...ctx, chatId: this.#chats.get(speakerOf(ctx)) ?? addressed });
    const call = { origin, format: "chat" as const, scope: ctx.runtimeContext?.llm };
    const result = await this.host.command(`/${name} ${ctx.args ?? ""}`, call);
    return result?.parts.join("\n\n") || "Done.";
  }

  #route(
    provider = "",
    model?: string,
  ): { provider: string | undefined; model: string | undefined; base_url: string | undefined } {
    const { models } = (this.#api.config ?? {}) as {
      models?: { providers?: Record<string, { baseUrl?: unknown }> };
    };
    return {
      provider: provider || undefined,
      model,
      base_url: endpointOf(models?.providers?.[provider]?.baseUrl),
    };
  }

  #sideCall(request: HostModelRequest, caller: Caller): Promise<string> {
    // A command lends the model of the agent that it was sent to.
    const llm = (caller.scope as Completer | undefined) ?? this.#api.runtime.llm;
    return makeSideCall(this.host.dispatcher, request, caller, {
      complete: async ({ system: systemPrompt, signal }) => {
        const { input: content, maxTokens, purpose } = request;
        const messages = [{ role: "user" as const, content }];
        const { usage, stopReason, ...answer } = await llm.complete({
          messages,
          systemPrompt,
          maxTokens,
          purpose,
          signal,
        });
        if (stopReason === "error" || stopReason === "aborted") {
          throw new Error(`${answer.provider} gave no answer; see OpenClaw's log`);
        }
        const tokens = {
          input: usage.inputTokens,
          output: usage.outputTokens,
          cacheRead: usage.cacheReadTokens,
          cacheWrite: usage.cacheWriteTokens,
        };
        const { base_url } = this.#route(answer.provider);
        return { ...answer, tokens, base_url, cost_usd: usage.costUsd, finish_reason: stopReason };
      },
    });
  }
}
