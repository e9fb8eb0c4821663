import type { Case } from "../repair/repair.ts";
import type { Ctx } from "../settings.ts";
import { patternIn } from "./grade.ts";
import { filesNow, TRIAL_INSTRUCTIONS, trialInput } from "./run-case.ts";

/**
 * A template that gives exactly `text`. promptfoo renders each value with Nunjucks, and loads and
 * may run what one names if it begins with `file://` or `package:`.
 */
function literal(text: string): string {
  const inert = text.replace(/\{(?=[{%#"])|#(?=\})|\{$/g, (mark) => `{{ "${mark}" }}`);
  return /^\s*(file|package):/i.test(inert) ? `{{ "" }}${inert}` : inert;
}

function assertionOf(check: string): { type: string; value: string } {
  const { pattern, isWanted } = patternIn(check) ?? {};
  if (!pattern)
    return {
      type: "llm-rubric",
      value: `The answer meets this wish of its user: ${literal(check)}`,
    };
  const not = isWanted ? "" : "not-";
  if (!pattern.flags) return { type: `${not}regex`, value: literal(pattern.source) };
  // promptfoo's `regex` takes no flags.
  const source = literal(JSON.stringify(pattern.source));
  const test = `new RegExp(${source}, "${pattern.flags}").test(output)`;
  return { type: "javascript", value: isWanted ? test : `!${test}` };
}

/** A promptfoo configuration, in JSON, that runs the cases on a copy of their skills as they are. */
export async function promptfooFile(ctx: Ctx, cases: readonly Case[]): Promise<string> {
  const tests = [];
  for (const kept of cases) {
    tests.push({
      description: `Case ${kept.id}`,
      vars: { input: literal(trialInput(await filesNow(ctx, kept), kept.request)) },
      assert: [assertionOf(kept.check)],
    });
  }
  const file = {
    description: "Cases kept by thumbs-fix",
    prompts: [`${TRIAL_INSTRUCTIONS}\n\n{{ input }}`],
    providers: ["openai:chat:{{ env.MODEL_NAME }}"],
    tests,
  };
  return JSON.stringify(file, null, 2);
}
