import { cutText, isRecord, singleLine } from "@hermes/plugin-sdk";
import { parseResult } from "./answers.ts";
import { mayHoldSecret } from "./secrets.ts";

/** Something that really happened in this turn, in few enough words to show. */
export interface Fact {
  kind: "request" | "read" | "search";
  text: string;
}

export const LOOKUP_TOOLS = ["read_file", "search_files"] as const;

const SHORTEST_REQUEST = 20;
const LONGEST_REQUEST = 180;
const LONGEST_NAME = 80;
const LONGEST_SCANNED = 100_000;

const LEADING_NOTES = /^\s*(?:\[[\s\S]{0,2000}?\]\n+){1,5}/;

/** `text` on one line and cut to `limit`, unless it is blank or may hold a secret. */
export function excerpt(text: unknown, limit: number): string | undefined {
  if (typeof text !== "string") return undefined;
  const line = singleLine(text.slice(0, LONGEST_SCANNED));
  return line === "" || mayHoldSecret(line) ? undefined : cutText(line, limit + 1, "…");
}

export function requestFact(message: string | undefined): Fact | undefined {
  if (message === undefined) return undefined;
  const text = excerpt(message.replace(LEADING_NOTES, ""), LONGEST_REQUEST);
  return text && text.length >= SHORTEST_REQUEST
    ? { kind: "request", text: `“${text}”` }
    : undefined;
}

/** What a successful look-up showed: a file's name or a number of matches, never their contents. */
export function lookupFact(tool: string, args: unknown, result?: string): Fact | undefined {
  const found = parseResult(result);
  if (!isRecord(args) || !found || found.error) return undefined;
  if (tool === "read_file") {
    const tail = typeof args.path === "string" && args.path.split(/[\\/]/).slice(-2).join("/");
    const text = excerpt(tail, LONGEST_NAME);
    return text ? { kind: "read", text } : undefined;
  }
  const pattern = excerpt(args.pattern, LONGEST_NAME);
  if (!pattern || typeof found.total_count !== "number") return undefined;
  return {
    kind: "search",
    text: `“${pattern}” (${found.total_count}${found.truncated ? "+" : ""})`,
  };
}
