/** What a plugin may answer to each deciding hook. Answering `undefined` passes. */
export interface Verdicts {
  /** The first plugin to answer wins. */
  pre_gateway_dispatch: { action: "skip"; reason?: string } | { action: "rewrite"; text: string };
  /** The first plugin to answer consumes the message. */
  post_gateway_admission: { action: "handled"; reply?: string };
  /** Every plugin's context is added to the user's message. */
  pre_llm_call: { context: string };
  /** The first non-empty text replaces the reply. */
  transform_llm_output: string;
  /** A block wins over an approval request, which wins over changes. Changes merge by top-level key. */
  pre_tool_call:
    | { action: "modify"; args: Record<string, unknown> }
    | { action: "block"; message: string }
    | { action: "approve"; message: string };
  /** Replaces what the model reads. Each plugin is given the text that the one before it left. */
  transform_tool_result: string;
  /** The first block wins: no provider is called, and the message becomes the reply. With `isRepeat`, a host keeps it from a scheduled job's chat. */
  llm_execution: { action: "block"; message: string; isRepeat?: boolean };
  /** The last plugin to set a field wins. */
  pre_transcription: { prompt?: string; language?: string; model?: string };
}

export type DecidingHook = keyof Verdicts;

type Loose = Record<string, unknown>;

interface Rule<V> {
  accepts(verdict: Loose): boolean;
  /** Once this holds, later plugins are not asked. */
  isFinal(verdict: V): boolean;
  merge(earlier: V, later: V): V;
  /** The field in which later plugins are given the verdict so far. */
  feeds?: string;
}

const isText = (value: unknown): boolean => typeof value === "string" && value !== "";
const isOptionalText = (value: unknown): boolean =>
  value === undefined || typeof value === "string";
const firstWins = { isFinal: (): boolean => true, merge: <V>(earlier: V): V => earlier };

export const VERDICT_RULES: { [H in DecidingHook]: Rule<Verdicts[H]> } = {
  pre_gateway_dispatch: {
    ...firstWins,
    accepts: ({ action, text }) =>
      action === "skip" || (action === "rewrite" && typeof text === "string"),
  },
  post_gateway_admission: {
    ...firstWins,
    accepts: ({ action, reply }) => action === "handled" && isOptionalText(reply),
  },
  transform_llm_output: { ...firstWins, accepts: isText },
  pre_llm_call: {
    accepts: ({ context }) => isText(context),
    isFinal: () => false,
    merge: (earlier, later) => ({ context: `${earlier.context}\n\n${later.context}` }),
  },
  pre_tool_call: {
    accepts: ({ action, args, message }) =>
      action === "modify"
        ? typeof args === "object" && args !== null && !Array.isArray(args)
        : (action === "block" || action === "approve") && isText(message),
    isFinal: ({ action }) => action === "block",
    merge(earlier, later) {
      if (later.action !== "modify") return later;
      if (earlier.action !== "modify") return earlier;
      return { action: "modify", args: { ...earlier.args, ...later.args } };
    },
  },
  transform_tool_result: {
    accepts: (verdict) => typeof verdict === "string",
    isFinal: () => false,
    merge: (_, later) => later,
    feeds: "result",
  },
  llm_execution: {
    ...firstWins,
    accepts: ({ action, message }) => action === "block" && isText(message),
  },
  pre_transcription: {
    accepts: (verdict) =>
      typeof verdict === "object" &&
      [verdict.prompt, verdict.language, verdict.model].every(isOptionalText),
    isFinal: () => false,
    merge: (earlier, later) => ({ ...earlier, ...later }),
  },
};

export function isDecidingHook(name: string): name is DecidingHook {
  return Object.hasOwn(VERDICT_RULES, name);
}
