import {
  type BaseContext,
  type Command,
  type CommandExtras,
  PluginError,
  type Reply,
} from "@hermes/plugin-sdk";
import {
  parseWindow,
  renderScreen,
  type TimelineQuery,
  unknownOption,
} from "@hermes/plugin-sdk/ledger";
import { ledger } from "./ledger.ts";
import { listScreen, timelineScreen } from "./screens.ts";
import { findTurn, lastTurnId, listTurns } from "./turns.ts";

type CommandContext = BaseContext & CommandExtras;

const VIEWS = ["slow", "failed", "recent"] as const;
/** Longer than any window that looks like one, such as `1000d`. */
const TURN_ID = /^[0-9a-f]{6,12}$/;
const MOST_LISTED = 100;
const HELP = [
  "/turn shows your last turn, step by step.",
  "/turn slow, /turn failed and /turn recent list turns of the last 7 days. Add a window, such as 24h, today or 2026-06, or a number up to 100.",
  "/turn with an id from a list opens that turn. Add wide for every step or column.",
].join("\n");

interface Request extends TimelineQuery {
  id?: string;
  isWide?: boolean;
}

function parse(words: readonly string[], ctx: CommandContext): Request {
  const request: Request = {};
  for (const word of words) {
    const window = parseWindow(word, ctx.now(), ctx.timeZone);
    const view = VIEWS.find((each) => each === word);
    const limit = /^[1-9]\d{0,2}$/.test(word) ? Number(word) : 0;
    if (window) request.window ??= window;
    else if (view) request.view ??= view;
    else if (limit > 0 && limit <= MOST_LISTED) request.limit ??= limit;
    else if (TURN_ID.test(word)) request.id ??= word;
    else if (word === "wide") request.isWide = true;
    else throw unknownOption(word, HELP, ctx.format);
  }
  return request;
}

async function showList({ isWide, ...given }: Request, ctx: CommandContext): Promise<Reply> {
  const query = { window: parseWindow("7d", ctx.now()), ...given };
  const list = await listTurns(ctx, ledger, query);
  if (ctx.format === "json") return JSON.stringify(list, null, 2);
  const isShort = ctx.format === "chat" && !isWide;
  return renderScreen(listScreen(list, query, { now: ctx.now(), isShort }), { ...ctx, isWide });
}

async function showTurn({ id, isWide }: Request, ctx: CommandContext): Promise<Reply> {
  const wanted = id ?? (await lastTurnId(ctx, ledger)) ?? "";
  const { timeline, warnings } = await findTurn(ctx, ledger, wanted);
  if (!timeline && id) {
    const yours = (await ctx.owners.includes()) ? "" : " of yours";
    throw new PluginError("usage", `There is no turn ${id}${yours}. /turn recent lists them.`);
  }
  if (ctx.format === "json") return JSON.stringify(timeline ?? null, null, 2);
  if (!timeline) return "No turn of yours is recorded yet. Send a message, then try /turn again.";
  const isShort = ctx.format === "chat" && !isWide;
  const screen = timelineScreen(timeline, { now: ctx.now(), isShort, warnings });
  return renderScreen(screen, { ...ctx, isWide });
}

export const turn: Command<BaseContext> = {
  description: "Your last turn, step by step, and where its time went",
  argumentHint: "[slow|failed|recent] [7d] | [id]",
  formats: ["json"],
  run(args, ctx) {
    const words = args.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.includes("help")) return HELP;
    const request = parse(words, ctx);
    const isList = !request.id && (request.view || request.window || request.limit);
    return isList ? showList(request, ctx) : showTurn(request, ctx);
  },
};
