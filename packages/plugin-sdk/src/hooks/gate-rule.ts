// Reads a rule as a person typed it. A slip is reported, and read so that the rule holds at least
// what it was meant to. gate.py in the Hermes bridge is its twin.
import { isRecord } from "./fields.ts";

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

const KEYS = ["tool", "pattern", "argument", "why"];
/** What people call the terminal tool, and no host does. */
const SHELLS = ["shell", "sh", "zsh", "cmd", "command"];
/** One slip away from a shorter name is often another name. */
const SHORTEST_CORRECTED = 4;
/** A star after anything but a dot, a group, a class or an escape is meant as in a shell. */
const GLOB_STAR = /(?<![.)\]\\*])(?<!\\.)\*+/g;

type Report = (fault: string) => void;

export function bareName(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, "");
}

/** Whether one letter was added, dropped or changed, or two were swapped. */
function isOneSlipApart(a: string, b: string): boolean {
  let start = 0;
  while (start < a.length && a[start] === b[start]) start++;
  const [x, y] = [a.slice(start), b.slice(start)];
  const isSwap = x[0] === y[1] && x[1] === y[0] && x.slice(2) === y.slice(2);
  return isSwap || x.slice(1) === y || x === y.slice(1) || x.slice(1) === y.slice(1);
}

/** The name that `typed` plainly stands for. */
export function closeName(typed: string, names: readonly string[]): string | undefined {
  const bare = bareName(typed);
  return (
    names.find((name) => name === typed) ??
    names.find((name) => bareName(name) === bare) ??
    names.find((name) => name.length >= SHORTEST_CORRECTED && isOneSlipApart(bare, bareName(name)))
  );
}

function readKeys(written: Record<string, unknown>, report: Report): Record<string, unknown> {
  const fields: Record<string, unknown> = {};
  for (const [typed, value] of Object.entries(written)) {
    const key = closeName(typed, KEYS);
    if (key !== typed) report(`there is no key "${typed}"; write ${key ?? KEYS.join(", ")}`);
    if (key) fields[key] = value;
    if (key && key !== "tool" && value != null && typeof value !== "string") {
      report(`${key} is left out, since it is not text; put it in quotes`);
    }
  }
  return fields;
}

function readPattern(typed: string, report: Report): string {
  let pattern = typed;
  const reread = (read: string, fault: string): void => {
    if (read !== pattern) report(fault);
    pattern = read;
  };
  reread(pattern.replaceAll("\b", "\\b"), "\\b in double quotes is a backspace; use single quotes");
  reread(pattern.replace(/^\/(.+)\/g?ig?$/, "$1"), "write the pattern without slashes and flags");
  reread(
    pattern.replace(/(^|[|(])\*+/g, "$1").replace(GLOB_STAR, "*.*"),
    `the pattern is a regular expression, not a glob; write ${pattern.replace(GLOB_STAR, ".*")}`,
  );
  try {
    new RegExp(pattern, "i");
  } catch {
    report("the pattern is not a regular expression, so every call is held; correct it");
  }
  return pattern;
}

function readTools(typed: unknown, gate: Gate, report: Report): string[] {
  const known = [...Object.keys(gate.knownTools ?? {}), ...(gate.exempt ?? [])];
  const names = [typed].flat().flatMap((it) => (typeof it === "string" ? it.split(/[,|]/) : []));
  return [...new Set(names.map((name) => name.trim()).filter(Boolean))].flatMap((name) => {
    const tool = closeName(SHELLS.includes(bareName(name)) ? "terminal" : name, known) ?? name;
    if (gate.exempt?.includes(tool)) {
      report(`${tool} is never held; remove the rule`);
      return [];
    }
    if (tool !== name) report(`"${name}" is taken to mean the tool ${tool}; write that`);
    if (/[*?\s:]/.test(tool)) report(`no tool is named "${name}"; give each tool's whole name`);
    // It may be a tool of that very name, which the gate does not know.
    return bareName(tool) === bareName(name) ? [tool] : [tool, name];
  });
}

function readArgument(
  typed: string | undefined,
  tool: string,
  gate: Gate,
  report: Report,
): string | undefined {
  const known = Object.entries(gate.knownTools ?? {}).find(([name]) => name === tool)?.[1];
  if (!typed || !known?.length) return typed;
  const argument = closeName(typed, known);
  if (argument !== typed) {
    report(`${tool} has no argument "${typed}"; write ${argument ?? known.join(" or ")}`);
  }
  return argument;
}

/** The rules that one entry stands for. `isMalformed` means that it has the wrong shape. */
export function readRule(
  written: unknown,
  gate: Gate,
): { rules: GateRule[]; faults: string[]; isMalformed: boolean } {
  const faults: string[] = [];
  const report: Report = (fault) => void faults.push(fault);
  const entry = isRecord(written) ? written : { tool: written };
  const fields = readKeys(entry, report);
  const text = (key: string): string | undefined =>
    (typeof fields[key] === "string" && fields[key]) || undefined;
  const hasTool = [fields.tool].flat().some((name) => typeof name === "string" && name.trim());
  if (!hasTool) {
    report("it names no tool; write tool: and the name");
    const known = Object.keys(gate.knownTools ?? {});
    const words = Object.entries(entry).flat();
    const named = known.filter((tool) => words.includes(tool));
    fields.tool = named.length === 0 && text("pattern") ? known : named;
  }
  const isMalformed = faults.length > 0;
  const typedPattern = text("pattern");
  const pattern = typedPattern && readPattern(typedPattern, report);
  const rules = readTools(fields.tool, gate, report).map((tool) => ({
    tool,
    pattern,
    argument: hasTool ? readArgument(text("argument"), tool, gate, report) : undefined,
    why: text("why"),
  }));
  return { rules, faults, isMalformed };
}
