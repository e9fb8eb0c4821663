import type { OutputFormat } from "../../context.ts";
import { chatSentence, fencedBlocks, MESSAGE_LIMIT, packMessages } from "../../text/chat.ts";
import { printableText } from "../../text/plain.ts";
import { withSeparators } from "../numbers.ts";
import type { Report } from "../report/report.ts";
import { csvLines, jsonText, reportJson } from "./exports.ts";
import { type PhoneTable, phoneFooter, phoneTable } from "./phone.ts";
import { fittedTable, tableLines } from "./table.ts";

/** More would flood a chat. */
const MOST_CHAT_ROWS = 400;
export const TITLE_ROOM = 300;

function headline({ title, window, view, rows, rowCount, empty, isOwnOnly }: Report): string {
  const subject = `${title}${isOwnOnly ? " (yours only)" : ""}, ${window.label}`;
  if (rows.length === 0) return `${subject}: ${empty}.`;
  const extent = view === "recent" ? `, newest ${rows.length} of ${rowCount}` : "";
  return `${subject}${extent}:`;
}

function notesOf({ footer, warnings }: Report): string[] {
  return [...footer, ...warnings.map(({ message }) => message)];
}

function bodyOf({ rows, total }: Report, most = rows.length): Report["rows"] {
  return [...rows.slice(0, most), ...(total ? [total] : [])];
}

async function renderText(report: Report, columns: number | undefined): Promise<string> {
  const table =
    report.rows.length > 0 ? await fittedTable(report.columns, bodyOf(report), columns) : [];
  return [[printableText(headline(report))], table, notesOf(report).map(printableText)]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

async function renderChat(report: Report, isWide: boolean): Promise<string[]> {
  const body = bodyOf(report, MOST_CHAT_ROWS);
  let blocks: string[] = [];
  let phone: PhoneTable | undefined;
  if (report.rows.length > 0) {
    phone = isWide ? undefined : await phoneTable(report, body);
    const [header, ...lines] = phone?.lines ?? (await tableLines(report.columns, body));
    blocks = fencedBlocks(lines.join("\n"), { header, limit: MESSAGE_LIMIT - TITLE_ROOM });
  }
  const notes = notesOf(isWide ? report : { ...report, footer: phoneFooter(report, phone) });
  if (report.rows.length > MOST_CHAT_ROWS) {
    const extent = `${MOST_CHAT_ROWS} of ${withSeparators(report.rows.length)}`;
    notes.unshift(`These are the first ${extent} lines; hermes-plugins run prints them all.`);
  }
  return packMessages([chatSentence(headline(report)), ...blocks, ...notes.map(chatSentence)]);
}

export interface RenderOptions {
  format: OutputFormat;
  /** The terminal's width. */
  columns?: number | undefined;
  /** In chat: every column and note, instead of what fits a phone. */
  isWide?: boolean | undefined;
}

/** A report as messages. Only `chat` can give more than one. */
export async function renderReport(
  report: Report,
  { format, columns, isWide = false }: RenderOptions,
): Promise<string[]> {
  if (format === "json") return [jsonText(reportJson(report))];
  if (format === "csv") return [csvLines(report).join("\n")];
  return format === "chat"
    ? renderChat(report, isWide)
    : [await renderText(report, columns || undefined)];
}
