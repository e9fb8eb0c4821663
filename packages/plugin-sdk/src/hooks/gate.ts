import { isRecord } from "./fields.ts";
import { bareName, closeName, readRule } from "./gate-rule.ts";

/** Matches calls of one tool, optionally only those with an argument that fits `pattern`. */
export interface GateRule {
  tool: string;
  /** A regular expression, tried without case on every string in the arguments. */
  pattern?: string | undefined;
  /** Look at this top-level argument only. */
  argument?: string | undefined;
  /** The user's reason for the rule. */
  why?: string | undefined;
}

/**
 * Makes a `pre_tool_call` decision fail closed: when the plugin cannot answer, the calls that a
 * rule matches are blocked and all others run. It is plain data so that a host can apply it
 * while the plugin is down. On `transform_tool_result` the message takes the result's place, and on
 * `llm_execution` the reply's; there, a gate without `rules` or `setting` holds every call.
 */
export interface Gate {
  rules?: readonly GateRule[];
  /** The name of a setting that holds more rules. */
  setting?: string;
  /** Tools that are never held, whatever a rule says. */
  exempt?: readonly string[];
  /** Tools and their text arguments, against which a slip in the user's rules is corrected. */
  knownTools?: Readonly<Record<string, readonly string[]>>;
  /** The name of a setting. While that is off or empty, the decision fails open. */
  onlyWith?: string;
  /** What the agent is told when a call is held for want of an answer. */
  message: string;
}

function configuredRules({ setting }: Gate, settings: unknown): unknown[] {
  return [(setting && isRecord(settings) && settings[setting]) || []].flat();
}

/** A gate's own rules and the user's. Raw settings will do, so that a faulty one opens no gate. */
export function gateRules(gate: Gate, settings: unknown): GateRule[] {
  return [
    ...(gate.rules ?? []).filter(({ tool }) => !gate.exempt?.includes(tool)),
    ...configuredRules(gate, settings).flatMap((written) => readRule(written, gate).rules),
  ];
}

/** What is wrong with each of the user's rules, and how it is read meanwhile. For `checkSettings`. */
export function gateProblems(
  gate: Gate,
  settings: unknown,
): { key: string; message: string; isFatal: boolean }[] {
  return configuredRules(gate, settings).flatMap((written, index) => {
    const { faults, isMalformed } = readRule(written, gate);
    const message = `${gate.setting}, rule ${index + 1}: ${faults.join("; ")}`;
    return faults.length > 0 ? { key: gate.setting ?? "", message, isFatal: isMalformed } : [];
  });
}

/** Whether a rule is about `tool`, in whatever case and with whatever separators. */
export function namesTool(rule: GateRule, tool: unknown): boolean {
  return typeof tool === "string" && bareName(rule.tool) === bareName(tool);
}

function someString(value: unknown, test: (text: string) => boolean): boolean {
  if (typeof value === "string") return test(value);
  return (
    typeof value === "object" &&
    value !== null &&
    Object.values(value).some((item) => someString(item, test))
  );
}

/** Whether a rule covers a call. A pattern that does not compile covers every call of its tool. */
export function matchesGateRule(
  rule: GateRule,
  tool: string | undefined,
  args: Record<string, unknown> | undefined,
): boolean {
  if (!namesTool(rule, tool)) return false;
  if (!rule.pattern) return true;
  try {
    const pattern = new RegExp(rule.pattern, "i");
    const name =
      rule.argument && (closeName(rule.argument, Object.keys(args ?? {})) ?? rule.argument);
    return someString(name ? args?.[name] : args, (text) => pattern.test(text));
  } catch {
    return true;
  }
}
