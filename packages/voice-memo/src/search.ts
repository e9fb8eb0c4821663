import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { cutText, singleLine } from "@hermes/plugin-sdk";
import { storageError, systemErrorCode } from "@hermes/plugin-sdk/storage";
import { isDirectChat, mayRead, type Reader } from "./access.ts";
import { notesFolder, readNote } from "./note-file.ts";
import type { MemoContext, Source } from "./store.ts";
import { fold } from "./trigger.ts";

const EXCERPT_CHARS = 120;
const CHARS_BEFORE_MATCH = 30;

export interface Match {
  /** Absent for a note that is no longer among the listed memos. */
  id: number | undefined;
  /** Absent for a memo whose note is yet to be written. */
  file: string | undefined;
  text: string;
  excerpt: string;
}

interface Candidate {
  id?: number;
  file?: string | undefined;
  text?: string | undefined;
}

/** Without case, width or optional marks: accents, and Arabic and Hebrew vowel signs. */
function searchable(text: string): string {
  return fold(text)
    .normalize("NFD")
    .replace(/[\u0300-\u036f\u0591-\u05c7\u064b-\u0652]/g, "")
    .normalize("NFC")
    .replaceAll("ß", "ss")
    .replaceAll("ς", "σ")
    .replaceAll("ı", "i");
}

async function notesIn(folder: string): Promise<string[]> {
  try {
    const names = await readdir(folder);
    return names.filter((name) => name.endsWith(".md")).map((name) => join(folder, name));
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes(systemErrorCode(error) ?? "")) return [];
    throw storageError("read", folder, error);
  }
}

/** Everything that `reader` may search, newest first. */
async function candidatesFor(ctx: MemoContext, reader: Reader): Promise<Candidate[]> {
  const { memos, older = [] } = await ctx.state.read();
  const recorded: (Source & Candidate)[] = [
    ...older.flatMap(({ files, ...source }) => files.map((file) => ({ ...source, file }))),
    ...memos.map((memo) => ({ ...memo, file: memo.note?.file })),
  ];
  // By name, so that a note is still its author's after the folder or the home has moved.
  const onDisk = await notesIn(notesFolder(ctx.settings.folder, ctx));
  const places = new Map(onDisk.map((file) => [basename(file), file]));
  const names = new Set(recorded.map(({ file }) => basename(file ?? "")));
  const mayReadUnclaimed = reader.isTerminal || (reader.isOwner && isDirectChat(reader.origin));
  const unclaimed = mayReadUnclaimed ? onDisk.filter((file) => !names.has(basename(file))) : [];
  return [
    ...unclaimed.sort().map((file) => ({ file })),
    ...recorded
      .filter((source) => mayRead(source, reader))
      .map((each) => ({ ...each, file: places.get(basename(each.file ?? "")) ?? each.file })),
  ].reverse();
}

function excerptOf(text: string, word: string): string {
  const line = singleLine(text.split("\n").find((each) => searchable(each).includes(word)) ?? "");
  const characters = [...line.replace(/^[#-]+ |\*\*/g, "")];
  const folded = searchable(characters.join(""));
  const start = Math.max(0, [...folded.slice(0, folded.indexOf(word))].length - CHARS_BEFORE_MATCH);
  return cutText(`${start > 0 ? "…" : ""}${characters.slice(start).join("")}`, EXCERPT_CHARS, "…");
}

/** The reader's memos that hold every word of `query`, even inside a longer word, newest first. */
export async function searchMemos(
  ctx: MemoContext,
  reader: Reader,
  query: string,
): Promise<Match[]> {
  const words = searchable(query).match(/[^\s"“”]+/g) ?? [];
  const [first] = words;
  if (first === undefined) return [];
  const matches: Match[] = [];
  for (const { id, file, text: stored } of await candidatesFor(ctx, reader)) {
    const text = (file && (await readNote(file))) ?? stored ?? "";
    const haystack = searchable(text);
    if (words.every((word) => haystack.includes(word))) {
      matches.push({ id, file, text, excerpt: excerptOf(text, first) });
    }
  }
  return matches;
}
