import { cutText, printableText, singleLine } from "./plain.ts";

/** The size of a Telegram message, in UTF-16 units. */
export const MESSAGE_LIMIT = 4096;

// Hermes may add " (12/34)" and a closing fence to a message.
const RESERVE = 16;
const FENCE = "```";
const FENCED = /^(```[^`\n]*\n[\s\S]*?\n```)$/m;
const ZERO_WIDTH_SPACE = "\u200b";

// Where a zero-width space disarms something that acts even inside code: Hermes' attachment
// directives and image links, Discord's and Slack's pings, and a run that would close a fence.
const TRIGGER =
  /med[iıİ]a(?=:)|\[(?=\[(?:audio_as_voice|as_document))|!(?=\[)|<(?=img|[@!#])|@(?=everyone|here)|`(?=``)/gi;

function disarm(text: string): string {
  return text.replace(TRIGGER, `$&${ZERO_WIDTH_SPACE}`);
}

function countOf(pattern: RegExp, text: string): number {
  return text.match(pattern)?.length ?? 0;
}

function codeLength(code: string): number {
  return code.length + countOf(/[\\`]/g, code);
}

/** The most UTF-16 units that `markdown` can take once it is escaped for Telegram. */
export function escapedLength(markdown: string): number {
  let length = 0;
  for (const [index, part] of markdown.split(FENCED).entries()) {
    const isFenced = index % 2 === 1;
    if (isFenced) length += codeLength(part) - 2 * FENCE.length;
    else length += part.length + countOf(/[_*[\]()~`>#+\-=|{}.!\\]/g, part);
  }
  return length;
}

/**
 * Someone's text as one inline code span: no Markdown, link, ping, attachment or control
 * character in it takes effect. It is cut to `limit` code points. Blank text gives "".
 */
export function inlineText(text: string, limit = 200): string {
  const line = cutText(singleLine(text), limit, "…").replaceAll("`", "'");
  return line === "" ? "" : `\`${disarm(line)}\``;
}

// Words that a chat could take for a path, a link, a ping or Markdown. A command is none of these.
const ACTIVE_WORD = /[`*~|<>[\]\\@#]|__|media:|\/.*[/.]|:\//i;

/** A sentence for a chat, in which any odd word is set as code. */
export function chatSentence(text: string): string {
  return printableText(text.slice(0, 1500)).replace(/\S+/g, (word) =>
    ACTIVE_WORD.test(word.replace(/[.,:;]$/, "")) ? inlineText(word, 500) : word,
  );
}

function* piecesOf(line: string, room: number): Generator<string> {
  if (codeLength(line) <= room) {
    yield line;
    return;
  }
  let piece = "";
  let used = 0;
  for (const point of line) {
    const cost = point === "\\" || point === "`" ? 2 : point.length;
    if (used + cost > room) {
      yield piece;
      piece = "";
      used = 0;
    }
    piece += point;
    used += cost;
  }
  yield piece;
}

export interface FenceOptions {
  /** The fence's language tag, such as `diff`. */
  language?: string;
  /** A line repeated at the top of every block, such as a table's headings. */
  header?: string;
  /** The size of a message. Lower it to leave room for your own words. Default 4,096. */
  limit?: number;
}

/**
 * Any text as fenced Markdown blocks, each of which fits one message after Telegram's escaping.
 * Blocks break between lines where they can. Control characters other than tabs are spelt out,
 * and a zero-width space goes into anything that would close the fence or attach a file.
 */
export function fencedBlocks(text: string, options: FenceOptions = {}): string[] {
  const safe = (line: string): string => disarm(line.split("\t").map(printableText).join("\t"));
  const limit = Math.max(128, options.limit ?? MESSAGE_LIMIT);
  const language = (options.language ?? "").replace(/\W/g, "").slice(0, 20);
  const lines = text.split(/\r?\n/).map(safe);
  let opening = `${FENCE}${language}\n`;
  if (options.header !== undefined) {
    const header = safe(options.header);
    if (codeLength(header) <= limit / 4) opening += `${header}\n`;
    else lines.unshift(header);
  }
  const room = limit - RESERVE - codeLength(opening) - FENCE.length;
  const blocks: string[] = [];
  let body = "";
  let used = 0;
  for (const piece of lines.flatMap((line) => [...piecesOf(line, room - 1)])) {
    const cost = codeLength(piece) + 1;
    if (used + cost > room) {
      blocks.push(opening + body + FENCE);
      body = "";
      used = 0;
    }
    body += `${piece}\n`;
    used += cost;
  }
  return [...blocks, opening + body + FENCE];
}

/** Joins paragraphs and fenced blocks, in order, into as few messages as fit. No part is split. */
export function packMessages(parts: readonly string[], limit = MESSAGE_LIMIT): string[] {
  const messages: string[] = [];
  let used = 0;
  for (const part of parts.filter((each) => each !== "")) {
    const cost = escapedLength(part);
    if (messages.length > 0 && used + 2 + cost <= limit - RESERVE) {
      messages[messages.length - 1] += `\n\n${part}`;
      used += 2 + cost;
    } else {
      messages.push(part);
      used = cost;
    }
  }
  return messages;
}
