import { isRecord } from "./fields.ts";
import { bareName, closeName, type Gate, type GateRule, readRule } from "./gate-rule.ts";

export type { Gate, GateRule };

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
