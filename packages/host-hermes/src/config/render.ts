import { isRecord } from "@hermes/plugin-sdk";

/** How new text is laid out. */
export interface Style {
  eol: string;
  /** One level of indentation. */
  step: string;
  /** Whether text of several lines may be written as a `|` block. */
  blocks: boolean;
}

/** A value in a block collection: what follows its `:` or `-`, and the lines beneath. */
export interface Rendered {
  head: string;
  lines: string[];
}

const PLAIN = /^[A-Za-z_][\w./-]*(?: [\w./-]+)*$/;
const NOT_TEXT_IN_YAML_1_1 = /^(?:y|n|yes|no|on|off|true|false|null|[\d_]+)$/i;
// Python refuses these raw, or takes them for line breaks.
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028\u2029\ufeff\ufffe\uffff]/gu;

function renderText(text: string): string {
  if (PLAIN.test(text) && !NOT_TEXT_IN_YAML_1_1.test(text)) return text;
  return JSON.stringify(text).replace(
    UNPRINTABLE,
    (character) => `\\u${character.codePointAt(0)?.toString(16).padStart(4, "0")}`,
  );
}

/** Any JSON value on one line. */
export function renderInline(value: unknown): string {
  if (typeof value === "string") return renderText(value);
  if (Array.isArray(value)) return `[${value.map(renderInline).join(", ")}]`;
  if (isRecord(value)) {
    const pairs = Object.entries(value).map(([key, item]) => renderInlinePair(key, item));
    return `{${pairs.join(", ")}}`;
  }
  // YAML 1.1 wants a point before an exponent.
  return String(value).replace(/^(-?\d+)e/, "$1.0e");
}

export function renderInlinePair(key: string, value: unknown): string {
  return `${renderText(key)}: ${renderInline(value)}`;
}

function fitsBlock(text: string): boolean {
  return (
    /^\S.*\n/.test(text) &&
    !/\n\s*\n$|\n[ ]+$/.test(text) &&
    text.replaceAll("\n", "").search(UNPRINTABLE) < 0
  );
}

export function indented(lines: readonly string[], indent: string): string[] {
  return lines.map((line) => line && indent + line);
}

/** `lines` are indented relative to the key. */
export function renderValue(value: unknown, style: Style): Rendered {
  let head = "";
  let lines: string[] = [];
  if (typeof value === "string" && style.blocks && fitsBlock(value)) {
    head = value.endsWith("\n") ? " |" : " |-";
    lines = value.replace(/\n$/, "").split("\n");
  } else if (Array.isArray(value)) {
    lines = value.flatMap(renderItem);
  } else if (isRecord(value)) {
    lines = Object.entries(value).flatMap(([key, item]) => renderPair(key, item, style));
  }
  if (lines.length === 0) return { head: ` ${renderInline(value)}`, lines };
  return { head, lines: indented(lines, style.step) };
}

export function renderPair(key: string, value: unknown, style: Style): string[] {
  const { head, lines } = renderValue(value, style);
  return [`${renderText(key)}:${head}`, ...lines];
}

export function renderItem(value: unknown): string[] {
  return [`- ${renderInline(value)}`];
}
