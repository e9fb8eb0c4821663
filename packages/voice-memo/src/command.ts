import { basename } from "node:path";
import {
  type CommandExtras,
  PluginError,
  packMessages,
  printableText,
  type Reply,
} from "@hermes/plugin-sdk";
import { mayDiscard, mayRead, type Reader, readerOf } from "./access.ts";
import { NO_DRAFT } from "./draft.ts";
import { finish, markTold, saveForReply, settleResumeMark, timeOf } from "./finish.ts";
import { titleOf } from "./note.ts";
import { readNote, removeUnedited } from "./note-file.ts";
import { CHAT, describeMemo, type Style } from "./report.ts";
import { searchMemos } from "./search.ts";
import { addressOf, change, isFromChat, type Memo, type MemoContext } from "./store.ts";

const PAGE_LENGTH = 20;

const USAGE = [
  "`/memo list [page]` your latest memos, and all that need attention",
  "`/memo search <words>` your notes that hold all the words",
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

function list(ctx: MemoContext, memos: Memo[], page: number, style: Style): string[] {
  const pages = Math.ceil(memos.length / PAGE_LENGTH);
  if (page < 1 || page > pages) {
    throw new PluginError(
      "usage",
      `There is no page ${page}; the last is \`/memo list ${pages}\`.`,
    );
  }
  const end = memos.length - (page - 1) * PAGE_LENGTH;
  const onPage = new Set(memos.slice(Math.max(0, end - PAGE_LENGTH), end));
  const lines = memos
    .filter((memo) => onPage.has(memo) || (page === 1 && memo.status !== "saved"))
    .reverse()
    .map((memo) => {
      const title = memo.note?.title ?? titleOf(memo.draft ?? NO_DRAFT, memo.text ?? "");
      const [time, status] = [timeOf(ctx, memo), `(${STATUS[memo.status]})`];
      // One line is too wide for a phone.
      if (style === CHAT) return `${memo.id}  ${title}\n   ${time}  ${status}`;
      return `${memo.id}  ${time}  ${title}  ${status}`;
    });
  const more = page < pages ? [`Page ${page} of ${pages}. Older: \`/memo list ${page + 1}\``] : [];
  return [...style.document(lines.join("\n")), ...more];
}

async function search(
  ctx: MemoContext,
  reader: Reader,
  query: string,
  style: Style,
): Promise<string[]> {
  const matches = await searchMemos(ctx, reader, query);
  if (matches.length === 0) return ["None of your memos here holds all of those words."];
  const entries = matches
    .slice(0, PAGE_LENGTH)
    .map(({ id, file, excerpt }) => `${id ?? "-"}  ${basename(file ?? "(no note)")}\n  ${excerpt}`);
  const more = `The newest ${PAGE_LENGTH} of ${matches.length}. Add a word to narrow it down.`;
  return [...style.document(entries.join("\n")), ...(matches.length > PAGE_LENGTH ? [more] : [])];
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
  const query = args.trim().match(/^search\s+(.+)$/is)?.[1];
  const [, verb = query && "search", number] =
    (args.trim() || "list").toLowerCase().match(/^(?!search)(\w{1,10})(?:\s+#?(\d{1,9}))?$/) ?? [];
  if (verb === "help") return [USAGE];
  const verbs = ["list", "search", "show", "retry", ...(number === undefined ? [] : ["discard"])];
  if (!verbs.includes(verb ?? "")) throw new PluginError("usage", `Use one of these:\n${USAGE}`);

  const reader = await readerOf(ctx, ctx.format === "chat");
  const all = (await ctx.state.read()).memos;
  const isUnplaced = !addressOf(ctx.origin);
  const memos = all.filter((memo) => mayRead(memo, reader));
  if (isUnplaced && memos.length === 0 && all.length > 0) {
    throw new PluginError(
      "usage",
      'The host does not say which chat this is, so no memo is shown. In a terminal: `hermes-plugins run "/memo list"`',
    );
  }
  if (query) return search(ctx, reader, query, style);
  const isNumbered = number !== undefined && verb !== "list";
  const chosen = memos.filter((memo) =>
    isNumbered ? memo.id === Number(number) : reader.isTerminal || isFromChat(memo, ctx.origin),
  );
  const last = chosen.at(-1);
  if (!last && isNumbered) {
    throw new PluginError(
      "usage",
      `There is no memo ${number} here that is yours. \`/memo list\` shows yours.`,
    );
  }
  if (!last)
    return ["No memos yet. Open a voice note with the trigger word, or type it and a colon."];
  if (verb === "list") return list(ctx, chosen, Number(number ?? 1), style);
  if (verb === "show") return describeMemo(last, style);
  if (verb === "retry") return retry(ctx, chosen, style);
  if (!mayDiscard(last, reader)) {
    throw new PluginError(
      "refused",
      `Memo ${last.id} was stored without its author, so only an owner can discard it.`,
    );
  }
  return [await discard(ctx, last.id, style)];
}

export async function runMemoCommand(
  args: string,
  ctx: MemoContext & CommandExtras,
): Promise<Reply> {
  if (ctx.format === "chat") return packMessages(await answer(args, ctx, CHAT));
  return (await answer(args, ctx, TERMINAL)).join("\n\n");
}
