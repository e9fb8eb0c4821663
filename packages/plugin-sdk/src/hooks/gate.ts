/** Matches calls of one tool, optionally only those with an argument that fits `pattern`. */
export interface GateRule {
  tool: string;
  /** A regular expression, tried without case on every string in the arguments. */
  pattern?: string | undefined;
  /** Look at this top-level argument only. */
  argument?: string | undefined;
}

/**
 * Makes a `pre_tool_call` decision fail closed: when the plugin cannot answer, the calls that a
 * rule matches are blocked and all others run. It is plain data so that a host can apply it
 * while the plugin is down.
 */
export interface Gate {
  rules?: readonly GateRule[];
  /** The name of a setting that holds more rules. */
  setting?: string;
  /** Tools that are never held, whatever a rule says. */
  exempt?: readonly string[];
  /** What the agent is told when a call is held for want of an answer. */
  message: string;
}

/** A gate's own rules and the user's. Raw settings will do, so that a faulty one opens no gate. */
export function gateRules(gate: Gate, settings: unknown): GateRule[] {
  const configured =
    gate.setting && (settings as Record<string, unknown> | null | undefined)?.[gate.setting];
  return [...(gate.rules ?? []), ...[configured].flat()]
    .map((rule) => (typeof rule === "string" && rule ? { tool: rule } : rule))
    .filter((rule): rule is GateRule => typeof (rule as GateRule | undefined)?.tool === "string")
    .filter(({ tool }) => !gate.exempt?.includes(tool));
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
  if (rule.tool !== tool) return false;
  if (!rule.pattern) return true;
  try {
    const pattern = new RegExp(rule.pattern, "i");
    return someString(rule.argument ? args?.[rule.argument] : args, (text) => pattern.test(text));
  } catch {
    return true;
  }
}
