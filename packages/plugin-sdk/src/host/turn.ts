import { randomUUID } from "node:crypto";
import { errorMessage, PluginError } from "../errors.ts";
import { callerIn } from "../hooks/caller.ts";
import type { HookName } from "../hooks/catalog.ts";
import { isRecord } from "../hooks/fields.ts";
import type { DecidingHook, Verdicts } from "../hooks/verdicts.ts";
import type { Origin } from "../origin.ts";
import type { Dispatcher, Payload } from "./dispatcher.ts";
import { SessionOrder } from "./session-order.ts";
import { asJson, errorForModel, resultForModel, type StartedToolCall } from "./tool-call.ts";
import type { ToolResult } from "./tools.ts";

export interface ApprovalRequest {
  tool: string;
  args: Record<string, unknown>;
  /** The plugin's reason for asking. */
  message: string;
}

export interface TurnOptions {
  origin: Origin & { session_id: string };
  /** For `caller`, where only plugins that declare it read them. */
  names?: Pick<Origin, "user_name" | "chat_name"> | undefined;
  model?: string | undefined;
  /** Asks a person when a plugin wants a call approved. Without it such a call is blocked. */
  approve?:
    | ((request: ApprovalRequest) => Promise<"once" | "deny" | "timeout" | "cancelled">)
    | undefined;
  /** Where `approve` asks. Default: `gateway`, a chat. */
  approvalSurface?: "gateway" | "cli";
}

/** A model can ask for many tools at once. */
const TOOL_HOOKS: readonly HookName[] = ["pre_tool_call", "transform_tool_result"];

const orders = new WeakMap<Dispatcher, SessionOrder>();

function orderIn(dispatcher: Dispatcher): SessionOrder {
  const order = orders.get(dispatcher) ?? new SessionOrder();
  orders.set(dispatcher, order);
  return order;
}

/** Fires one turn's hooks in Hermes' order, with the same ids and origin on each. */
export class Turn {
  readonly id: string = randomUUID();
  readonly origin: TurnOptions["origin"];
  readonly #dispatcher: Dispatcher;
  readonly #approve: TurnOptions["approve"];
  readonly #approvalSurface: string;
  readonly #hooks: readonly HookName[];
  readonly #ending = new AbortController();
  readonly #common: Record<string, unknown>;
  #message: string | undefined;
  #outcome: "completed" | "interrupted" | "failed" | undefined;

  constructor(
    dispatcher: Dispatcher,
    { origin, names, model, approve, approvalSurface = "gateway" }: TurnOptions,
    hooks: readonly HookName[],
  ) {
    const { session_id, session_key, platform } = origin;
    this.origin = origin;
    this.#dispatcher = dispatcher;
    this.#hooks = hooks;
    this.#approve = approve;
    this.#approvalSurface = approvalSurface;
    const ids = { session_id, task_id: session_id, turn_id: this.id, session_key };
    const caller = names && callerIn({ ...origin, ...names }, ids);
    this.#common = { ...ids, caller, model, platform, surface: platform };
  }

  get ended(): boolean {
    return this.#outcome !== undefined;
  }

  /** Emits a hook with this turn's ids, model and platform filled in. */
  emit<H extends HookName>(hook: H, payload: Payload<H>): void {
    this.#dispatcher.emit(hook, { ...this.#common, ...payload }, { origin: this.origin });
  }

  /** Fires `pre_llm_call`. Returns what the plugins want added to the user's message, if anything. */
  async begin(
    message: string,
    { isFirst = false, history }: { isFirst?: boolean; history?: unknown[] } = {},
  ): Promise<string | undefined> {
    this.#message = message;
    if (isFirst) this.emit("on_session_start", {});
    const verdict = await this.#decide("pre_llm_call", {
      user_message: message,
      conversation_history: history,
      is_first_turn: isFirst,
      sender_id: this.origin.user_id,
    });
    return verdict?.context;
  }

  /** Fires `llm_execution`. Returns the reply to give in place of the call, if a plugin blocks it. */
  async beforeModelCall(call: Payload<"llm_execution"> = {}): Promise<string | undefined> {
    return (await this.#decideIfDeclared("llm_execution", call))?.message;
  }

  /** Runs a plugin's tool for this turn's user, until a stop. It fires no hook and never rejects. */
  pluginTool(name: string, args: unknown, signal?: AbortSignal): Promise<ToolResult> {
    const signals = [this.#ending.signal, ...(signal ? [signal] : [])];
    const call = { origin: this.origin, signal: AbortSignal.any(signals) };
    return this.#dispatcher.tool(name, args, call);
  }

  /**
   * Runs a tool between its hooks, and returns what the model may read: text, if a plugin put that
   * in place of the result. A blocked call rejects with `refused` and the reason.
   */
  async tool<Result>(
    name: string,
    args: Record<string, unknown>,
    run: (args: Record<string, unknown>) => Result | PromiseLike<Result>,
    callId?: string,
  ): Promise<Result> {
    const call = await this.startTool(name, args, callId);
    try {
      return (await resultForModel(call, await run(call.args))) as Result;
    } catch (error) {
      throw await errorForModel(call, error);
    }
  }

  /** The first half of `tool`, for a host that runs the tool elsewhere. */
  async startTool(
    tool_name: string,
    asked: Record<string, unknown>,
    tool_call_id: string = randomUUID(),
  ): Promise<StartedToolCall> {
    const verdict = await this.#decide("pre_tool_call", { tool_name, tool_call_id, args: asked });
    const args = verdict?.action === "modify" ? { ...asked, ...verdict.args } : asked;
    let refusal = verdict?.action === "block" ? verdict.message : undefined;
    if (verdict?.action === "approve") {
      refusal = await this.#ask({ tool: tool_name, args, message: verdict.message }, tool_call_id);
    }
    if (this.#outcome === "interrupted") refusal ??= "The turn was stopped.";
    let startedMs: number | undefined = performance.now();
    let facts: object = { tool_name, tool_call_id, args };
    const report = (status: string, result: unknown, details: object = {}): void => {
      const duration_ms =
        startedMs === undefined ? undefined : Math.round(performance.now() - startedMs);
      facts = { ...facts, status, duration_ms };
      this.emit("post_tool_call", { ...facts, ...details, result: asJson(result) });
    };
    const fail = (status: string, error_message: string, error_type?: string): void => {
      const stopped = this.#outcome === "interrupted";
      const details = { error_message, error_type };
      report(stopped ? "cancelled" : status, { error: error_message }, details);
    };
    if (refusal !== undefined) {
      fail("blocked", refusal, "plugin_block");
      throw new PluginError("refused", refusal);
    }
    return {
      args,
      transform: async (result) => {
        const text = await this.#decideIfDeclared("transform_tool_result", { ...facts, result });
        return text === result ? undefined : text;
      },
      waited() {
        startedMs = undefined;
      },
      succeeded(result) {
        // Hermes' tools report a failure in their result.
        const error_message = isRecord(result) ? result.error : undefined;
        if (!error_message) report("ok", result);
        else report("error", result, { error_type: "tool_error", error_message });
      },
      failed: (error) =>
        fail("error", errorMessage(error), error instanceof Error ? error.name : undefined),
    };
  }

  /** Ends the turn with its reply, and returns the text to deliver. */
  async finish(reply: string): Promise<string> {
    if (this.ended) return reply;
    const text = (await this.#decide("transform_llm_output", { response_text: reply })) ?? reply;
    this.complete(text);
    return text;
  }

  /** `finish` without `transform_llm_output`, for a host whose reply cannot be replaced. */
  complete(reply: string | undefined): void {
    if (this.ended) return;
    this.emit("post_llm_call", { user_message: this.#message, assistant_response: reply });
    this.#end("completed", "text_response");
  }

  /** Reports as a `skill_view` call that the host loaded a skill in its own way. */
  sawSkill(name: string): void {
    this.emit("post_tool_call", { tool_name: "skill_view", args: { name }, status: "ok" });
  }

  /** Ends the turn because someone stopped it. The defaults are those of Hermes' `/stop`. */
  stop(reason = "Stop requested", invalidation_reason = "stop_command"): void {
    if (this.ended) return;
    this.emit("agent_loop_stopped", { reason, invalidation_reason });
    this.#end("interrupted", "interrupted_by_user");
  }

  /** Ends the turn without a reply. */
  fail(reason = "error"): void {
    if (!this.ended) this.#end("failed", reason);
  }

  #end(outcome: "completed" | "interrupted" | "failed", turn_exit_reason: string): void {
    this.#outcome = outcome;
    this.#ending.abort();
    const flags = { completed: false, interrupted: false, failed: false, [outcome]: true };
    this.emit("on_session_end", { ...flags, turn_exit_reason });
  }

  async #decideIfDeclared<H extends DecidingHook>(
    hook: H,
    payload: Payload<H>,
  ): Promise<Verdicts[H] | undefined> {
    return this.#hooks.includes(hook) ? this.#decide(hook, payload) : undefined;
  }

  #decide<H extends DecidingHook>(hook: H, payload: Payload<H>): Promise<Verdicts[H] | undefined> {
    // A verdict that arrives after the turn was stopped changes nothing, and the plugin is told so.
    let acknowledge: (counted: boolean) => void = () => undefined;
    const acknowledged = new Promise<boolean>((resolve) => {
      acknowledge = resolve;
    });
    const call = { origin: this.origin, acknowledged };
    const decide = (): Promise<Verdicts[H] | undefined> =>
      this.#dispatcher.decide(hook, { ...this.#common, ...payload }, call);
    const verdict = TOOL_HOOKS.includes(hook)
      ? orderIn(this.#dispatcher).run(this.origin.session_id, decide)
      : decide();
    return verdict.finally(() => acknowledge(!this.ended));
  }

  /** Returns why the call may not run, or nothing if it was approved. */
  async #ask(request: ApprovalRequest, tool_call_id: string): Promise<string | undefined> {
    if (!this.#approve) return `${request.message} (This needs approval, and nobody can be asked.)`;
    const pattern_key = `plugin_rule:${request.tool}`;
    const fields = {
      ...{ tool_call_id, pattern_key, pattern_keys: [pattern_key], surface: this.#approvalSurface },
      command: request.tool,
      description: request.message,
    };
    this.emit("pre_approval_request", fields);
    const choice = await this.#approve(request).catch(() => "notify_failed");
    this.emit("post_approval_response", { ...fields, choice });
    return choice === "once" ? undefined : `${request.message} (The user did not approve it.)`;
  }
}
