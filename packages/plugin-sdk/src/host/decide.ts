import type { DecisionCall } from "../call.ts";
import type { BaseContext, DecisionExtras } from "../context.ts";
import { PluginError } from "../errors.ts";
import { isRecord, READERS } from "../hooks/fields.ts";
import { type GateRule, gateRules, matchesGateRule, namesTool } from "../hooks/gate.ts";
import { type DecidingHook, VERDICT_RULES, type Verdicts } from "../hooks/verdicts.ts";
import type { Decision } from "../plugin.ts";
import type { Services } from "../services/table.ts";
import { withinTime } from "./clock.ts";
import { sessionOf } from "./lane.ts";
import type { RunningPlugin } from "./running-plugin.ts";

const GRACE_MS = 2000;
/** The share of its deadline for which a decision waits behind other sessions. */
const QUEUE_SHARE = 1 / 6;

type Payload = Record<string, unknown>;

export interface Answer {
  verdict: Verdicts[DecidingHook] | undefined;
  /** Starts the work that the plugin put off until the verdict's fate was known. */
  settle(counted: boolean): void;
}

function isOn({ settings }: RunningPlugin, setting: string | undefined): boolean {
  return setting === undefined || !!READERS.flag(isRecord(settings) && settings[setting]);
}

function holdsAll({ hook, gate }: Decision): boolean {
  return hook !== "pre_tool_call" && !!gate && !gate.rules && !gate.setting;
}

/** Whether the decision's filters let this call through. */
export function concerns(running: RunningPlugin, decision: Decision, payload: Payload): boolean {
  const { tools, gate, onlyWith } = decision;
  if (!isOn(running, onlyWith)) return false;
  if (!tools && (!gate || holdsAll(decision))) return true;
  if (tools?.includes(payload.tool_name as string)) return true;
  const rules = gate ? gateRules(gate, running.settings) : [];
  return rules.some((rule) => namesTool(rule, payload.tool_name));
}

/** What stands in for an answer that did not come: nothing, or a gate's message where it holds. */
function fallback(running: RunningPlugin, decision: Decision, payload: Payload): Answer["verdict"] {
  const { hook, gate } = decision;
  if (!gate || !isOn(running, gate.onlyWith)) return undefined;
  const args = isRecord(payload.args) ? payload.args : undefined;
  const matches = (rule: GateRule): boolean =>
    matchesGateRule(rule, payload.tool_name as string, args);
  if (!holdsAll(decision) && !gateRules(gate, running.settings).some(matches)) return undefined;
  return hook === "transform_tool_result"
    ? gate.message
    : { action: "block", message: gate.message };
}

/** Work that waits for the verdict's fate; whatever is added after that starts at once. */
class Aftermath {
  #counted: boolean | undefined;
  readonly #tasks: ((counted: boolean) => void | Promise<void>)[] = [];
  readonly #running: RunningPlugin;

  constructor(running: RunningPlugin) {
    this.#running = running;
  }

  get isSettled(): boolean {
    return this.#counted !== undefined;
  }

  readonly add: DecisionExtras["afterVerdict"] = (task) => {
    const counted = this.#counted;
    if (counted === undefined) this.#tasks.push(task);
    else this.#running.background(() => task(counted));
  };

  settle(counted: boolean): void {
    this.#counted ??= counted;
    this.#tasks.splice(0).forEach(this.add);
  }
}

function decisionContext(
  running: RunningPlugin,
  call: DecisionCall,
  aftermath: Aftermath,
  deadline: AbortController,
  stepAside: () => void,
): BaseContext & DecisionExtras {
  const ctx: BaseContext & Partial<Services["send"]> = running.context(call);
  const { send } = ctx;
  if (send && call.blocksSending) {
    ctx.send = async (message) => {
      if (aftermath.isSettled) return send(message);
      aftermath.add(async () => void (await send(message)));
      return { message_ids: [], deferred: true };
    };
  }
  return {
    ...ctx,
    // Making a signal is slow, and few decisions use theirs.
    get signal() {
      return deadline.signal;
    },
    stepAside,
    afterVerdict: aftermath.add,
    background: (task) => aftermath.add(() => task()),
  };
}

/** Asks one plugin, after its earlier events. It never rejects and never outlasts the deadline. */
export async function ask(
  running: RunningPlugin,
  decision: Decision,
  payload: Payload,
  call: DecisionCall,
): Promise<Answer> {
  const { hook, deadlineMs } = decision;
  const event = decision.pick(payload, call.origin ?? {});
  const deadline = new AbortController();
  const aftermath = new Aftermath(running);
  let stepAside = (): void => undefined;
  const steppedAside = new Promise<void>((resolve) => {
    stepAside = resolve;
  });
  const ctx = decisionContext(running, call, aftermath, deadline, stepAside);
  // The handler runs even if it is late: the plugin may need to know that the event happened.
  let impatience: NodeJS.Timeout | undefined;
  const answered = new Promise<unknown>((resolve) => {
    const job = running.lane.add(
      () => {
        const result = (async () => running.enter(() => decision.handle(event, ctx)))();
        resolve(result);
        const handled = running.attempt(hook, () => result.catch(() => undefined));
        // One that is still running by then was reported as late, and its signal has fired.
        const ended = Promise.race([handled, steppedAside]);
        return withinTime(ended, deadlineMs + GRACE_MS, () => undefined);
      },
      sessionOf(call, payload),
    );
    impatience = setTimeout(() => running.lane.hurry(job), deadlineMs * QUEUE_SHARE);
  });
  try {
    const verdict = await withinTime(answered, deadlineMs, () => {
      deadline.abort();
      throw new PluginError("timeout", `no verdict within ${deadlineMs} ms`);
    });
    // A redactor that leaves nothing means it.
    const isBlank = verdict === "" && hook !== "transform_tool_result";
    const passes = verdict === undefined || verdict === null || isBlank;
    if (!passes && !VERDICT_RULES[hook].accepts(verdict as Payload)) {
      throw new PluginError("failed", `the answer is not a verdict that ${hook} takes`);
    }
    return {
      verdict: passes ? undefined : (verdict as Answer["verdict"]),
      settle: (counted) => aftermath.settle(counted),
    };
  } catch (error) {
    running.report(hook, error);
    aftermath.settle(false);
    return { verdict: fallback(running, decision, payload), settle: () => undefined };
  } finally {
    clearTimeout(impatience);
  }
}
