import { chatSentence, fencedBlocks, MESSAGE_LIMIT, packMessages } from "../../text/chat.ts";
import { printableText } from "../../text/plain.ts";
import type { Cell } from "../measures.ts";
import type { Column } from "../report/report.ts";
import { PHONE_COLUMNS } from "./phone.ts";
import { type RenderOptions, TITLE_ROOM } from "./render.ts";
import { tableLines } from "./table.ts";

/** Text that is never shortened, or a name that may be and the fixed text after it. */
export type ScreenCell = string | readonly [name: string, fixed: string];

/** A reply that looks like a ledger's but is not one of its reports. All of it is plain text. */
export interface Screen {
  title: string;
  /** Sentences between the title and the table. */
  lead?: readonly string[];
  /** Right-aligned, unless they say otherwise. */
  columns?: readonly { name: string; align?: "left" | "right" }[];
  rows?: readonly (readonly ScreenCell[])[];
  /** Sentences under the table. Those that are not strings are left out. */
  notes?: readonly (string | false | undefined)[];
}

function cellOf(cell: ScreenCell): Cell {
  return typeof cell === "string"
    ? { value: null, text: cell }
    : { value: cell[0], text: cell.join("") };
}

/** A screen for a terminal, or as chat messages in which the table fits a phone. */
export async function renderScreen(
  { title, lead = [], columns = [], rows = [], notes = [] }: Screen,
  { format, columns: terminalWidth, isWide }: RenderOptions,
): Promise<string[]> {
  const isChat = format === "chat";
  const chatWidth = isWide ? undefined : PHONE_COLUMNS;
  const lines = await tableLines(
    columns.map(({ name, align = "right" }): Column => ({ name, align, unit: "text" })),
    rows.map((row) => row.map(cellOf)),
    isChat ? chatWidth : terminalWidth || undefined,
  );
  const [header, ...body] = lines;
  const paragraph = (sentences: Screen["notes"] = []): string =>
    sentences
      .filter((sentence) => typeof sentence === "string")
      .map(isChat ? chatSentence : printableText)
      .join("\n");
  const fenced = (): string[] =>
    fencedBlocks(body.join("\n"), { header, limit: MESSAGE_LIMIT - TITLE_ROOM });
  const table = body.length === 0 ? [] : isChat ? fenced() : [lines.join("\n")];
  const parts = [paragraph([title]), paragraph(lead), ...table, paragraph(notes)].filter(Boolean);
  return isChat ? packMessages(parts) : [parts.join("\n\n")];
}
