import type { BaseContext } from "../context.ts";
import type { HookName } from "../hooks/catalog.ts";
import { createPicker, fieldsAt } from "../hooks/events.ts";
import type { Plugin, Subscription } from "../plugin.ts";
import type { LentTurns } from "../services/turns.ts";

/** The fields that the record of turns is made from. */
export const TURN_READS = {
  pre_gateway_dispatch: [
    "event.message_id",
    "event.command",
    "event.internal",
    "event.source.platform",
    "event.source.chat_id",
    "event.source.chat_type",
    "event.source.thread_id",
    "event.source.user_id",
  ],
  pre_llm_call: ["session_id", "turn_id", "platform", "parent_session_id", "sender_id"],
  post_llm_call: ["session_id", "turn_id", "assistant_response_chars"],
  on_session_end: ["session_id", "turn_id", "platform"],
  on_skill_lifecycle: ["action", "skill_name", "task_id", "session_id"],
  gateway_platform_event: [
    "platform",
    "event_type",
    "payload.chat_id",
    "payload.message_ids",
    "payload.plugin",
    "payload.session_id",
    "payload.turn_id",
  ],
} as const;

type Reads = Partial<Record<HookName, readonly string[]>>;

const SKILL_TOOL = "skill_view";

/** Skills are tracked only for a plugin that may use them, so no other is handed a tool's arguments. */
function readsFor({ needs }: Plugin): Reads {
  const { on_skill_lifecycle, ...basic } = TURN_READS;
  if (!needs.includes("skills")) return basic;
  return {
    post_tool_call: ["tool_name", "args", "status", "session_id", "turn_id"],
    subagent_start: ["parent_session_id", "parent_turn_id", "child_session_id"],
    on_skill_lifecycle,
    ...basic,
    pre_gateway_dispatch: [...basic.pre_gateway_dispatch, "event.auto_skill"],
    pre_llm_call: [...basic.pre_llm_call, "user_message"],
  };
}

const turnsIn = (ctx: BaseContext): LentTurns => (ctx as BaseContext & { turns: LentTurns }).turns;

/** A subscription that feeds the record, and then calls the plugin's `own` with its own fields. */
function feeding<C extends BaseContext>(
  hook: HookName,
  paths: readonly string[],
  own?: Subscription<C>,
): Subscription<C> {
  const all = [...paths.flatMap((path) => fieldsAt(hook, path)), ...(own?.fields ?? [])];
  const fields = [...new Map(all.map((field) => [field.path, field])).values()];
  const ownTools = own ? own.tools : [];
  return {
    hook,
    fields,
    tools:
      hook === "post_tool_call" && ownTools ? [...new Set([SKILL_TOOL, ...ownTools])] : undefined,
    pick: createPicker(fields),
    async handle(event, ctx) {
      const tool = event.tool_name as string | undefined;
      if (hook !== "post_tool_call" || tool === SKILL_TOOL)
        await turnsIn(ctx).feed(hook, event, ctx);
      if (own?.tools?.includes(tool ?? "") === false) return undefined;
      return own?.handle(own.pick(event), ctx);
    },
  };
}

/** Adds the hooks that feed `ctx.turns` to a plugin, where hosts and its disclosure see them. */
export function withTurnFeed(plugin: Plugin): Plugin {
  const observers = [...plugin.observers];
  const added: Subscription<BaseContext>[] = [];
  const decisions = [...plugin.decisions];
  for (const [hook, paths] of Object.entries(readsFor(plugin)) as [HookName, string[]][]) {
    const decision = decisions.find((each) => each.hook === hook);
    const observer = observers.find((each) => each.hook === hook);
    if (decision)
      decisions[decisions.indexOf(decision)] = {
        ...decision,
        ...feeding(hook, paths, decision),
        hook: decision.hook,
      };
    else if (observer) observers[observers.indexOf(observer)] = feeding(hook, paths, observer);
    else added.push(feeding(hook, paths));
  }
  async function stop(ctx: BaseContext): Promise<void> {
    try {
      await plugin.stop?.(ctx);
    } finally {
      await turnsIn(ctx).flush();
    }
  }
  return { ...plugin, observers: [...added, ...observers], decisions, stop };
}
