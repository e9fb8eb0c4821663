import { createHash } from "node:crypto";
import { cutText, type GateRule, gateRules, isRecord, matchesGateRule } from "@hermes/plugin-sdk";
import { excerpt } from "./evidence.ts";
import { GATE } from "./gate.ts";
import type { Settings } from "./settings.ts";

const LONGEST_SHOWN = 200;

/** A call that a rule covers. */
export interface GatedCall {
  /** The same for a repeat of the call, whatever the order of its arguments. */
  fingerprint: string;
  /** How the call is shown to the user. */
  summary: string;
  why: string | undefined;
  /** What makes it a call to ask about: the text that the pattern found, or else the tool's name. */
  action: string;
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

function foundBy({ pattern }: GateRule, texts: string[]): string | undefined {
  if (!pattern) return undefined;
  try {
    const wanted = new RegExp(pattern, "i");
    return texts.map((text) => wanted.exec(text)?.[0]).find(Boolean);
  } catch {
    return undefined;
  }
}

export function gatedCall(
  settings: Settings,
  tool: string,
  args: Record<string, unknown> = {},
): GatedCall | undefined {
  const rule = gateRules(GATE, settings).find((each) => matchesGateRule(each, tool, args));
  if (!rule) return undefined;
  // How long a command may take is no part of what the user agrees to.
  const { timeout: _timeout, ...meant } = args;
  const texts = stringsIn((rule.argument && meant[rule.argument]) || meant);
  const details = excerpt(texts.join(" "), LONGEST_SHOWN);
  return {
    fingerprint: createHash("sha256")
      .update(JSON.stringify([tool, meant], withSortedKeys))
      .digest("hex"),
    summary: details ? `${tool}: ${details}` : tool,
    why: rule.why && cutText(rule.why.trim(), LONGEST_SHOWN, "…"),
    action: foundBy(rule, texts) ?? tool,
  };
}

export function holdMessage({ yes_choice, no_choice }: Settings, wasAsked: boolean): string {
  const ask = `with the clarify tool, saying what the call does, with exactly these choices: ${JSON.stringify([yes_choice, no_choice])}`;
  const next = wasAsked
    ? `No answer in this turn covers it: one answer covers one call, and a refusal, a skip or a time-out covers none. If the user refused or did not answer, stop and say what is left undone. Otherwise ask ${ask}.`
    : `The user wants to be asked first. Ask ${ask}.`;
  return `Held by decision-brief: this call did not run. ${next} Repeat the same call only once they agree. If you cannot ask, stop and report it. Do not try another route.`;
}
