import { escapedLength, MESSAGE_LIMIT } from "./chat.ts";

/** Discord's, which is the smallest of the other chat platforms. */
const OTHER_LIMIT = 2000;
const FENCE_LINE = /^```[^`\n]{0,20}$/gm;

/** The first `length` units of `markdown` and the others, with a code block closed and reopened. */
function cutAt(markdown: string, length: number): { text: string; rest: string } {
  const text = markdown.slice(0, length);
  const rest = markdown.slice(length).replace(/^\n/, "");
  const fences = text.match(FENCE_LINE) ?? [];
  if (fences.length % 2 === 0)
    return { text: text.trimEnd(), rest: rest.replace(/^\s*(?:\n|$)/, "") };
  return { text: `${text}\n\`\`\``, rest: `${fences.at(-1)}\n${rest}` };
}

/** As much of `markdown` as `platform` takes in one message, so that its host splits nothing. */
export function firstMessage(markdown: string, platform: string): { text: string; rest: string } {
  const fits = (text: string): boolean =>
    platform === "telegram" ? escapedLength(text) <= MESSAGE_LIMIT : text.length <= OTHER_LIMIT;
  if (fits(markdown)) return { text: markdown, rest: "" };
  for (let most = Math.min(markdown.length - 1, MESSAGE_LIMIT); ; most = Math.floor(most * 0.9)) {
    const breaks = ["\n\n", "\n", " "].map((gap) => markdown.lastIndexOf(gap, most));
    const isInPair = (markdown.codePointAt(most - 1) ?? 0) > 0xffff;
    const cut = cutAt(markdown, breaks.find((at) => at > most / 2) ?? most - Number(isInPair));
    if (fits(cut.text)) return cut;
  }
}
