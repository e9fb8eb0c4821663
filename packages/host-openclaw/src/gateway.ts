import type { Origin } from "@hermes/plugin-sdk";
import {
  type Caller,
  EmbeddedHost,
  type EmbedOptions,
  type HostModelRequest,
  makeSideCall,
  parseCommandLine,
} from "@hermes/plugin-sdk/host";
import { RecentMap } from "@hermes/plugin-sdk/turns";
import { declaration } from "./declaration.ts";
import type {
  AgentEvent,
  CommandContext,
  Completer,
  Hooks,
  OpenClawApi,
  RunContext,
} from "./openclaw-api.ts";
import { Run, textOf } from "./run.ts";
import { locateSkill, skillAt } from "./skills.ts";

const MOST_REMEMBERED = 500;
const SLASH_COMMAND = /^\/[a-z][\w-]{0,63}(@\w+)?(\s|$)/i;

function originOf(ctx: RunContext): Origin {
  const scheduled = ctx.trigger === "cron" || ctx.trigger === "heartbeat";
  return {
    platform: scheduled ? "cron" : (ctx.channel ?? "openclaw"),
    chat_id: ctx.chatId,
    user_id: ctx.senderId,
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

  callEnded(event: Hooks["model_call_ended"]): void {
    this.#runs.get(event.runId)?.callEnded(event);
  }

  stored({ message }: Hooks["before_message_write"], { sessionKey }: RunContext): void {
    this.#latestBySession.get(sessionKey)?.stored(message);
  }

  event(event: AgentEvent): void {
    this.#runs.get(event.runId)?.event(event);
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

  #sideCall(request: HostModelRequest, caller: Caller): Promise<string> {
    // A command lends the model of the agent that it was sent to.
    const llm = (caller.scope as Completer | undefined) ?? this.#api.runtime.llm;
    return makeSideCall(this.host.dispatcher, request, caller, {
      async complete({ system: systemPrompt, signal }) {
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
        return { ...answer, tokens, finish_reason: stopReason };
      },
    });
  }
}
