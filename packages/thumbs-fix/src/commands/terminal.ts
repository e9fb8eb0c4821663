import { type CliExtras, inlineText } from "@hermes/plugin-sdk";
import { checkCases } from "../6-cases/checks.ts";
import { casesOf } from "../6-cases/kept-cases.ts";
import { allowance } from "../6-cases/run-case.ts";
import type { Ctx } from "../settings.ts";
import { usage } from "./caller.ts";
import { casesCommand, exportCommand, forgetCommand, NO_CASES } from "./cases.ts";

const HELP = `Usage: hermes-plugins thumbs-fix <command>, or hermes thumbs-fix <command>

  check [skill]   Runs the kept cases. Exits with 1 unless all pass
  cases [skill]   Lists them
  forget <id>     Deletes one
  export [skill]  Prints them as a promptfoo file

hermes uses its own model. hermes-plugins uses MODEL_URL, with MODEL_NAME and
MODEL_KEY, or else the custom endpoint in config.yaml.`;

const SHARED_WITH_CHAT = new Map([
  ["cases", casesCommand],
  ["forget", forgetCommand],
  ["export", exportCommand],
]);

async function noCases(skill: string, ctx: Ctx & CliExtras): Promise<number> {
  // A misspelt name must not pass in CI.
  if (skill && !(await ctx.skills.view(skill)))
    throw usage(`there is no skill ${inlineText(skill)}; see thumbs-fix cases`);
  ctx.printError(NO_CASES);
  return 0;
}

async function check(skill: string, ctx: Ctx & CliExtras): Promise<number> {
  const cases = await casesOf(ctx, skill);
  if (cases.length === 0) return noCases(skill, ctx);
  const seconds = allowance(ctx, Number.POSITIVE_INFINITY);
  return (await checkCases(ctx, cases, seconds, ctx.print, ctx.signal)).allPassed ? 0 : 1;
}

/** `hermes-plugins thumbs-fix …`. Returns the exit code. */
export async function runInTerminal(argv: string[], ctx: Ctx & CliExtras): Promise<number> {
  if (argv.some((word) => ["--help", "-h"].includes(word)) || argv[0] === "help") {
    ctx.print(HELP);
    return 0;
  }
  const [word = "", operand = "", extra] = argv;
  const shared = SHARED_WITH_CHAT.get(word);
  if (extra !== undefined || operand.startsWith("-") || (!shared && word !== "check")) {
    ctx.printError(HELP);
    return 2;
  }
  if (!shared) return check(operand, ctx);
  if (word === "cases" && (await casesOf(ctx, operand)).length === 0) return noCases(operand, ctx);
  ctx.print((await shared(operand, { ...ctx, format: "text", columns: undefined })).join("\n\n"));
  return 0;
}
