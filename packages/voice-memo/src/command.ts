import {
  type CommandExtras,
  PluginError,
  packMessages,
  printableText,
  type Reply,
} from "@hermes/plugin-sdk";
import { NO_DRAFT } from "./draft.ts";
import { finish, markTold, saveForReply, settleResumeMark, timeOf } from "./finish.ts";
import { titleOf } from "./note.ts";
import { readNote, removeUnedited } from "./note-file.ts";
import { CHAT, describeMemo, type Style } from "./report.ts";
import { addressOf, change, isFromChat, type Memo, type MemoContext } from "./store.ts";

const LISTED_SAVED = 20;

const USAGE = [
  "`/memo list` the latest memos, and all that need attention",
  "`/memo show [number]` a note and its check; by default the latest",
  "`/memo retry [number]` finish a memo; by default all that need it",
  "`/memo discard <number>` forget a memo and delete its note, unless you edited it",
].join("\n");

const STATUS: Record<Memo["status"], string> = {
  waiting: "being written",
  saved: "saved",
  verbatim: "saved without a summary",
  failed: "not written",
};

const TERMINAL: Style = {
  inline: printableText,
  document: (text) => [text.trimEnd().split(/\r?\n/).map(printableText).join("\n")],
};

function list(ctx: MemoContext, memos: Memo[], style: Style): string[] {
  const latest = new Set(memos.slice(-LISTED_SAVED));
  const lines = memos
    .filter((memo) => latest.has(memo) || memo.status !== "saved")
    .reverse()
    .map((memo) => {
      const title = memo.note?.title ?? titleOf(memo.draft ?? NO_DRAFT, memo.text ?? "");
      return `${memo.id}  ${timeOf(ctx, memo)}  ${title}  (${STATUS[memo.status]})`;
    });
  return style.document(lines.join("\n"));
}

async function retry(ctx: MemoContext, chosen: Memo[], style: Style): Promise<string[]> {
  const ids = chosen.filter(({ status }) => status !== "saved").map(({ id }) => id);
  if (ids.length === 0) return ["Nothing to retry: already saved."];
  await change(ctx, ({ memos }) => {
    for (const memo of memos) {
      if (!ids.includes(memo.id) || memo.status === "saved") continue;
      Object.assign(memo, { status: "waiting", told: false, problem: undefined });
      if (memo.draft?.sections.length === 0) memo.draft = undefined;
    }
  });
  const memos = await saveForReply(ctx, ids);
  const shown = memos.filter(({ status }) => status !== "waiting").map(({ id }) => id);
  await markTold(ctx, shown);
  finish(ctx, ids);
  return (await Promise.all(memos.map((memo) => describeMemo(memo, style)))).flat();
}

async function discard(ctx: MemoContext, id: number, style: Style): Promise<string> {
  const outcome = await change(ctx, async (state) => {
    const note = state.memos.find((memo) => memo.id === id)?.note;
    state.memos = state.memos.filter((memo) => memo.id !== id);
    if (!note) return "";
    const file = style.inline(note.file);
    if (await removeUnedited(note.file, note.digest)) return ` Deleted ${file}`;
    return (await readNote(note.file)) === undefined
      ? ""
      : ` You edited its note, so ${file} stays.`;
  });
  await ctx.outbox.cancel(`memo-${id}`);
  await settleResumeMark(ctx);
  return `Discarded memo ${id}.${outcome}`;
}

async function answer(
  args: string,
  ctx: MemoContext & CommandExtras,
  style: Style,
): Promise<string[]> {
  const [, verb, number] =
    (args.trim() || "list").toLowerCase().match(/^(\w{1,10})(?:\s+#?(\d{1,9}))?$/) ?? [];
  if (verb === "help") return [USAGE];
  const isValid =
    verb === "show" || verb === "retry" || verb === (number === undefined ? "list" : "discard");
  if (!isValid) throw new PluginError("usage", `Use one of these:\n${USAGE}`);

  // A chat sees its own memos; the terminal sees all.
  const all = (await ctx.state.read()).memos;
  const isUnplaced = !addressOf(ctx.origin);
  const isTerminal = isUnplaced && ctx.format !== "chat";
  const memos = all.filter((memo) => isTerminal || isFromChat(memo, ctx.origin));
  if (isUnplaced && memos.length === 0 && all.length > 0) {
    throw new PluginError(
      "usage",
      'The host does not say which chat this is, so no memo is shown. In a terminal: `hermes-plugins run "/memo list"`',
    );
  }
  const chosen = number === undefined ? memos : memos.filter(({ id }) => id === Number(number));
  const last = chosen.at(-1);
  if (!last && number !== undefined) {
    throw new PluginError("usage", `There is no memo ${number} here. \`/memo list\` shows them.`);
  }
  if (!last)
    return ["No memos yet. Open a voice note with the trigger word, or type it and a colon."];
  if (verb === "list") return list(ctx, chosen, style);
  if (verb === "show") return describeMemo(last, style);
  return verb === "retry" ? retry(ctx, chosen, style) : [await discard(ctx, last.id, style)];
}

export async function runMemoCommand(
  args: string,
  ctx: MemoContext & CommandExtras,
): Promise<Reply> {
  if (ctx.format === "chat") return packMessages(await answer(args, ctx, CHAT));
  return (await answer(args, ctx, TERMINAL)).join("\n\n");
}
