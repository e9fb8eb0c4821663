import { createHash } from "node:crypto";

const BREAK = "\u200b";
// Controls, direction overrides and tag characters. Joiners stay: emoji and Persian need them.
const INVISIBLE = /(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}]/gu;
const GERMAN = wordSet(
  "der die das und ist nicht bitte ein eine mit für kannst du ich auf zu den dem wie mal bei",
);
const ENGLISH = wordSet("the and is not please a with for can you i on to this of how it that");

function wordSet(words: string): Set<string> {
  return new Set(words.split(" "));
}

export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

/** Epoch seconds as GitHub writes times. */
export function timestamp(seconds: number): string {
  return `${new Date(seconds * 1000).toISOString().slice(0, 19)}Z`;
}

export function withoutInvisible(text: string): string {
  return text.replace(INVISIBLE, "");
}

/** At most `limit` characters, cut at a word where there is one. */
export function clip(text: string, limit: number): string {
  const characters = [...text.slice(0, limit * 2 + 2)];
  if (characters.length <= limit) return text;
  const kept = characters.slice(0, limit - 1).join("");
  const space = kept.lastIndexOf(" ");
  return `${space > kept.length - 30 && space > 0 ? kept.slice(0, space) : kept}…`;
}

/** Text that notifies nobody in a chat: not `@everyone`, `<@123>`, `<!channel>` or a user link. */
export function withoutPings(text: string): string {
  return withoutInvisible(text).replace(/@|<(?=[!#])|\btg(?=:)/gi, `$&${BREAK}`);
}

/** One short line of somebody's text that is safe in a terminal and a chat. */
export function excerpt(text: string, limit: number): string {
  return clip(withoutPings(text.replace(/\s+/g, " ")).trim(), limit);
}

/** Hermes would replace `@file:…`, `@url:…` and `@diff` in a prompt with what they name. */
export function withoutReferences(text: string): string {
  return withoutInvisible(text).replace(
    /(?<![\w/])@(?=(?:diff|staged)\b|[a-z][\w-]*:\S)/gi,
    `@${BREAK}`,
  );
}

/** Fences text for the agent. The fence holds the text's hash, so the text cannot close it. */
export function markUntrusted(label: string, text: string): string {
  const safe = withoutReferences(text);
  const seal = sha256(safe).slice(0, 16);
  return `<<<UNTRUSTED ${seal}: ${label}>>>\n${safe}\n<<<END UNTRUSTED ${seal}>>>`;
}

export function detectLanguage(text: string): "de" | "en" {
  let lead = 0;
  for (const word of text.toLowerCase().match(/\p{L}+/gu) ?? []) {
    lead += Number(GERMAN.has(word)) - Number(ENGLISH.has(word));
  }
  return lead > 0 ? "de" : "en";
}
