import type { BaseContext, CommandExtras } from "../context.ts";
import { errorMessage, isPluginError, PluginError } from "../errors.ts";
import type { Command, Reply } from "../plugin.ts";
import { chatSentence, fencedBlocks } from "../text/chat.ts";
import { cutText, printableText } from "../text/plain.ts";
import { parseArguments, type Request, type Vocabulary } from "./arguments.ts";
import type { LedgerData } from "./ledger-data.ts";
import { JSON_VERSION, jsonText } from "./render/exports.ts";
import { renderReport } from "./render/render.ts";
import { singular } from "./words.ts";

type CommandContext = BaseContext & CommandExtras;

function helpText(ledger: LedgerData, words: Vocabulary, isChat: boolean): string {
  const byDefault = singular(ledger.groups[0] ?? "");
  const forms: [string, string][] = [
    ["", `the last 24 hours, by ${byDefault}`],
    ["7d", "the last 7 days; also 12h"],
    ["today", "a calendar day; also yesterday"],
    ["2026-06-01", "a date; also 2026-06 or 2026-06-01..2026-06-07"],
    ["all", "everything kept"],
    ...(words.hasSessions ? [["session", "the latest session"] as [string, string]] : []),
    ...words.groups.map((word): [string, string] => [word, `by ${singular(word)}`]),
    ["recent 25", "the newest rows: 10, or up to 100"],
    ["--tz UTC", "dates in that time zone"],
    ["clear", "delete every row, history included; owners only"],
  ];
  const width = Math.max(...forms.map(([form]) => form.length));
  const lines = forms.map(([form, about]) => `/${ledger.command} ${form.padEnd(width)}  ${about}`);
  const headline = `${ledger.title}. Words can be combined, such as /${ledger.command} 7d days.`;
  const body = lines.join("\n");
  return `${headline}\n\n${isChat ? fencedBlocks(body).join("\n") : body}`;
}

async function clear(ledger: LedgerData, ctx: CommandContext): Promise<string> {
  // A plugin that wraps this command may have left `ownerOnly` behind.
  await ctx.owners.require();
  const deleted = await ledger.clear(ctx);
  if (ctx.format === "json") return jsonText({ version: JSON_VERSION, ledger: ctx.name, deleted });
  if (ctx.format === "csv") return `deleted\n${deleted}`;
  return `${ctx.name}: deleted ${deleted} recorded ${ledger.noun}(s).`;
}

/** The slash command that every ledger has. */
export function ledgerCommand(
  ledger: LedgerData,
  words: Vocabulary,
  description: string,
): Command<BaseContext> {
  async function answer(request: Request, ctx: CommandContext): Promise<Reply> {
    if (request.action === "clear") return clear(ledger, ctx);
    if (request.action !== "report") return helpText(ledger, words, ctx.format === "chat");
    const report = await ledger.query(ctx, request.query);
    // CSV has no place for them.
    if (ctx.format === "csv") for (const { message } of report.warnings) ctx.log.warn(message);
    return renderReport(report, ctx);
  }

  return {
    description,
    argumentHint: `[7d|today|all] [${words.groups.slice(0, -2).join("|")}|recent]`,
    formats: ["json", "csv"],
    ownerOnly: ["clear"],
    async run(args, ctx) {
      const isChat = ctx.format === "chat";
      const literal = isChat ? chatSentence : printableText;
      let request: Request;
      try {
        request = parseArguments(args, words, { now: ctx.now(), timeZone: ctx.timeZone });
        if (request.action !== "unknown") return await answer(request, ctx);
      } catch (error) {
        if (!isChat || !isPluginError(error)) throw error;
        // A chat would attach a file whose path stands in the message.
        throw new PluginError(error.code, literal(errorMessage(error)), { cause: error });
      }
      const word = literal(cutText(request.word, 80, "…"));
      throw new PluginError(
        "usage",
        `Unknown option: ${word}\n\n${helpText(ledger, words, isChat)}`,
      );
    },
  };
}
