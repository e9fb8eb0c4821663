import type { BaseContext, CommandExtras } from "../context.ts";
import { errorMessage, isPluginError, PluginError } from "../errors.ts";
import { isNotAnOwner } from "../owners.ts";
import type { Command, Reply } from "../plugin.ts";
import { chatSentence } from "../text/chat.ts";
import { parseArguments, type Request, vocabularyOf } from "./arguments.ts";
import { helpText, unknownOption } from "./help.ts";
import type { LedgerData } from "./ledger-data.ts";
import { JSON_VERSION, jsonText } from "./render/exports.ts";
import { renderReport } from "./render/render.ts";

type CommandContext = BaseContext & CommandExtras;

async function clear(ledger: LedgerData, ctx: CommandContext): Promise<string> {
  // A plugin that wraps this command may have left `ownerOnly` behind.
  await ctx.owners.require();
  const deleted = await ledger.clear(ctx);
  if (ctx.format === "json") return jsonText({ version: JSON_VERSION, ledger: ctx.name, deleted });
  if (ctx.format === "csv") return `deleted\n${deleted}`;
  return `${ctx.name}: deleted ${deleted} recorded ${ledger.noun}(s).`;
}

/** The slash command that every ledger has. */
export function ledgerCommand(ledger: LedgerData, description: string): Command<BaseContext> {
  const words = vocabularyOf(ledger);

  async function answer(request: Request, ctx: CommandContext): Promise<Reply> {
    if (request.action === "clear") return clear(ledger, ctx);
    if (request.action !== "report")
      return helpText(ledger, ctx.format, { isShared: !!ctx.store.instance });
    const report = await ledger.query(ctx, request.query);
    // CSV has no place for them.
    if (ctx.format === "csv") for (const { message } of report.warnings) ctx.log.warn(message);
    return renderReport(report, { ...ctx, isWide: request.isWide });
  }

  return {
    description,
    argumentHint: `[7d|today|all] [${words.groups.slice(0, -2).join("|")}|recent]`,
    formats: ["json", "csv"],
    ownerOnly: ["clear"],
    async run(args, ctx) {
      const isChat = ctx.format === "chat";
      let request: Request;
      try {
        request = parseArguments(args, words, { now: ctx.now(), timeZone: ctx.timeZone });
        if (request.action !== "unknown") return await answer(request, ctx);
      } catch (error) {
        if (!isChat || !isPluginError(error) || isNotAnOwner(error)) throw error;
        // A chat would attach a file whose path stands in the message.
        throw new PluginError(error.code, chatSentence(errorMessage(error)), { cause: error });
      }
      throw unknownOption(request.word, helpText(ledger, ctx.format), ctx.format);
    },
  };
}
