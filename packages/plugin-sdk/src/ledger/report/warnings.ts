import type { BaseContext } from "../../context.ts";
import type { HookName } from "../../hooks/catalog.ts";
import { Calendar } from "../calendar.ts";
import type { Writer } from "../store/writer.ts";
import type { Window } from "../window.ts";
import { counted } from "../words.ts";
import type { Warning } from "./report.ts";
import type { ScanResult } from "./scan.ts";

export interface Circumstances {
  hooks: readonly HookName[];
  writer: Writer;
  /** Rows that were still queued when the reading began. */
  unwritten: number;
  scan: ScanResult;
  window: Window;
  timeZone: string | undefined;
}

/** Every reason why a report may show less than happened. */
export function findWarnings(ctx: BaseContext, circumstances: Circumstances): Warning[] {
  const { hooks, writer, unwritten, scan, window, timeZone } = circumstances;
  const warnings: Warning[] = [];
  const warn = (code: Warning["code"], message: string): void =>
    void warnings.push({ code, message });

  const missing = hooks.filter((hook) => !ctx.host.has(hook));
  if (missing.length > 0) {
    const extent = missing.length === hooks.length ? "Not recording" : "Recording only in part";
    warn("hook_missing", `${extent}: ${ctx.host.name} never fires ${missing.join(" or ")}.`);
  }
  const mayReachBack = !window.session || scan.sessionIsOldest;
  if (scan.droppedUntil !== undefined && mayReachBack && (window.from ?? 0) <= scan.droppedUntil) {
    const date = new Calendar(timeZone).dateOf(scan.droppedUntil);
    warn(
      "history_dropped",
      `This window reaches past what was kept: rows up to ${date} were deleted. Raise ${scan.droppedBy ?? "history_mb"} to keep more.`,
    );
  }
  if (scan.firstSkipped) {
    const { file, fault } = scan.firstSkipped;
    warn(
      "skipped",
      `Skipped ${counted(scan.skipped, "unreadable row")}. The first one, in ${file}, ${fault}.`,
    );
  }
  for (const path of scan.damaged) {
    warn("damaged", `Rows are missing because ${path} is damaged; restore or delete it.`);
  }
  if (unwritten > 0) {
    const cause = writer.failure ?? "another process is holding the file";
    warn("unwritten", `${counted(unwritten, "row")} could not be written yet: ${cause}.`);
  }
  if (writer.lost > 0) {
    const cause = writer.lastFailure ?? "they came faster than they could be written";
    warn("unwritten", `Lost ${counted(writer.lost, "row")}: ${cause}.`);
  }
  const { dropped, lastFailure } = ctx.health();
  if (dropped > 0) {
    warn(
      "dropped",
      `Missed ${counted(dropped, "event")}: the host dropped what it could not deliver in time.`,
    );
  }
  // A failed command has shown its own message, and a failed write is covered above.
  const isNew = !lastFailure?.where.startsWith("/") && lastFailure?.message !== writer.lastFailure;
  if (lastFailure && isNew) {
    warn("failed", `Last failure, in ${lastFailure.where}: ${lastFailure.message}.`);
  }
  return warnings;
}
