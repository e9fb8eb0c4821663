import { cutText, singleLine } from "@hermes/plugin-sdk";
import { type Draft, readItem } from "./draft.ts";
import type { Preset } from "./presets.ts";

const FALLBACK_TITLE_CHARS = 60;
// Four bytes each at most, which keeps a name under the usual limit of 255 bytes.
const SLUG_CHARS = 48;
const MARKUP = /[<[\\`*_~|$&#=]|^[ \t]*(?:[-+>]|\d+[.)])|^[ \t]/m;

export interface NoteParts {
  id: number | string;
  /** `YYYY-MM-DD HH:mm`. */
  time: string;
  text: string;
  draft: Draft;
  preset: Preset;
}

export function localTime(epochSeconds: number, timeZone: string | undefined): string {
  // Sweden writes dates in the ISO order.
  const format = new Intl.DateTimeFormat("sv-SE", {
    timeZone,
    dateStyle: "short",
    timeStyle: "short",
  });
  return format.format(epochSeconds * 1000);
}

/** The draft's title, or else the memo's first words after a marked-off trigger. */
export function titleOf(draft: Draft, text: string): string {
  const opening = singleLine(text.slice(0, 400)).replace(/^[^\s:：,.]{1,20} ?[:：,.] ?/, "");
  return draft.title || cutText(opening, FALLBACK_TITLE_CHARS, "…");
}

/** `YYYY-MM-DD-HHmm-<slug>`. Only letters, digits and hyphens come from the title. */
export function fileStem(time: string, title: string): string {
  const words = title
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu);
  const slug = cutText(words?.join("-") ?? "memo", SLUG_CHARS).replace(/-$/, "");
  return `${time.replace(" ", "-").replace(":", "")}-${slug}`;
}

/** Keeps HTML, images and links in the model's words from taking effect in a viewer. */
function literal(text: string): string {
  return text.replace(/[\\<[`]/g, "\\$&");
}

/** The exact characters, in a fence if a viewer would otherwise act on some of them. */
function verbatim(text: string): string {
  if (!MARKUP.test(text)) return text;
  const longestRun = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return `${fence}text\n${text}\n${fence}`;
}

export function renderNote({ id, time, text, draft, preset }: NoteParts): string {
  const line = (bullet: string): string => {
    const item = readItem(bullet, preset);
    return item ? `- **${item.label}:** ${literal(item.value)}` : `- ${literal(bullet)}`;
  };
  const sections = preset.sections.slice(0, -1).flatMap((name) => {
    const bullets = draft.sections.find((section) => section.name === name)?.bullets ?? [];
    return [`## ${name}`, bullets.map(line).join("\n")];
  });
  const blocks = [
    `# ${literal(titleOf(draft, text))}`,
    `Memo ${id} · ${time}`,
    ...sections,
    `## ${preset.sections.at(-1)}`,
    verbatim(text),
  ];
  return `${blocks.filter((block) => block !== "").join("\n\n")}\n`;
}
