import { fencedBlocks, inlineText } from "@hermes/plugin-sdk";
import { readNote } from "./note-file.ts";
import { addressOf, type Memo, type MemoContext } from "./store.ts";
import type { SpeechFault } from "./turn-text.ts";

const LONGEST_DETAIL_CHARS = 1200;

/** How paths, titles and documents are set off: as code in chat, as they are in a terminal. */
export interface Style {
  inline(text: string): string;
  document(text: string): string[];
}

export const CHAT: Style = {
  inline: (text) => inlineText(text, LONGEST_DETAIL_CHARS),
  document: (text) => fencedBlocks(text.trimEnd()),
};

export const EMPTY_MEMO =
  "That memo was empty, so nothing was saved. Put it after the trigger word.";

export const SPEECH_FAULTS: Record<SpeechFault, string> = {
  silent: "No words were heard in that voice note. If it was a memo, send it again or type it.",
  failed:
    "That voice note could not be transcribed. If it was a memo, it is not saved: send it again or type it.",
};

/** A memo's outcome: the note as it is on disk and its check, or why there is none. */
export async function describeMemo(memo: Memo, style: Style): Promise<string[]> {
  const { id, status, note, text = "", faults = [], problem = "" } = memo;
  const retry = `\`/memo retry ${id}\``;
  if (status === "waiting") return [`Memo ${id} is stored, and its note is being written.`];
  if (status === "failed" || !note) {
    return [
      `Memo ${id} is kept, but its note could not be written: ${style.inline(problem)}\nFix that or change the \`folder\` setting, then send ${retry}.`,
      ...style.document(text),
    ];
  }
  const content = await readNote(note.file).catch(() => undefined);
  if (content === undefined) {
    return [`Memo ${id} was saved as ${style.inline(note.file)}, which can no longer be read.`];
  }
  const warnings = faults.length > 0 ? style.inline(faults.join("; ")) : "passed";
  const check =
    status === "verbatim"
      ? `saved word for word, without a summary: ${style.inline(problem)}\nSend ${retry} to try again.`
      : warnings;
  return [
    `Saved memo ${id} as ${style.inline(note.file)}`,
    ...style.document(content),
    `Check: ${check}`,
  ];
}

/** Tells the user something about the message in hand, even when the data folder is unusable. */
export async function notify(ctx: MemoContext, text: string, replyTo?: string): Promise<void> {
  const to = addressOf(ctx.origin);
  if (!to) return ctx.log.warn(text);
  const message = { to, text, replyTo };
  await ctx.outbox
    .add(message)
    .catch(() => ctx.background(async () => void (await ctx.send(message))));
}
