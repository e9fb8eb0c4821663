import { setTimeout as sleep } from "node:timers/promises";
import { type CliExtras, type PastUsage, PluginError } from "@hermes/plugin-sdk";
import { counted } from "@hermes/plugin-sdk/ledger";
import type { UsageContext } from "../budget-state.ts";
import { importSnapshot, markDone, SETTLE_SECONDS, takeSnapshot } from "./import.ts";
import { alone } from "./progress.ts";

type CliContext = UsageContext & CliExtras;

const HELP = `Usage: hermes-plugins usage-ledger import

Adds the usage in the host's own records that /spend lacks. It only reads those records, and never
counts a call twice.`;

function summaryOf(added: readonly PastUsage[]): string {
  if (added.length === 0) return "Nothing to import: the ledger has all the usage on record.";
  const sessions = new Set(added.map(({ session_id }) => session_id)).size;
  const calls = added.reduce((sum, entry) => sum + Math.max(1, entry.calls), 0);
  return `Imported ${counted(calls, "call")} from ${counted(sessions, "session")}. See them with /spend all.`;
}

async function importAll(ctx: CliContext): Promise<string> {
  const snapshot = await takeSnapshot(ctx);
  if (!snapshot) return `Nothing to import: ${ctx.home} has no record of earlier usage.`;
  const added: PastUsage[][] = [];
  for (;;) {
    const imported = await alone(ctx, () => importSnapshot(ctx, snapshot));
    added.push(imported.added);
    if (imported.unsettled.length === 0) break;
    ctx.printError(`Waiting ${SETTLE_SECONDS} seconds for calls that may still be on their way.`);
    await sleep(SETTLE_SECONDS * 1000, undefined, { signal: ctx.signal });
  }
  await markDone(ctx, { at: snapshot.at });
  return summaryOf(added.flat());
}

export async function runCli(argv: string[], ctx: CliContext): Promise<number> {
  const wantsHelp = argv.some((word) => ["--help", "-h", "help"].includes(word));
  if (!wantsHelp && argv.join(" ") !== "import") {
    throw new PluginError("usage", `its only command is import, with no options\n\n${HELP}`);
  }
  ctx.print(wantsHelp ? HELP : await importAll(ctx));
  return 0;
}
