import type { Ledgers } from "@hermes/plugin-sdk";
import { type Screen, type ScreenCell, singular } from "@hermes/plugin-sdk/ledger";
import {
  type Clock,
  type Figure,
  gather,
  type LedgerView,
  leadingFigures,
  type Overview,
  type Span,
} from "@hermes/report";
import { findAttention } from "./attention.ts";
import { wasRecording } from "./compare.ts";

const MOST_FINDINGS = 5;
const MOST_FIGURES = 4;
/** A percentage of fewer makes too much of a small change. */
const SMALL_COUNT = 10;

export interface Look {
  span: Span;
  clock: Clock;
  /** Starts the title. */
  heading: string;
  /** It has to fit a phone. */
  isShort: boolean;
}

const hasRows = ({ summary, previous }: LedgerView): boolean =>
  summary.rowCount > 0 || (previous?.rowCount ?? 0) > 0;

/** Its first row is in this window, so the period before may not have been recorded at all. */
const isNew = ({ summary }: LedgerView): boolean =>
  Math.min(...Object.values(summary.oldest)) >= (summary.window.from ?? 0);

/** A count that is 0 because the window has no rows at all reads better than a dash. */
function textOf({ unit, current }: Figure, { summary }: LedgerView): string {
  return unit === "number" && summary.rowCount === 0 ? "0" : current.text;
}

/** Where a percentage would mislead, the earlier figure itself. */
function changeOf({ change, unit, current, previous }: Figure): string {
  if (typeof previous?.value !== "number" || previous.value === current.value) return change;
  const isSmall = unit === "number" && previous.value < SMALL_COUNT;
  return isSmall || !change ? `was ${previous.text}` : change;
}

/** "Model spend" can stand for money, and "Stopped turns" for a count, but "Streaming speed" for neither. */
function titleNames(title: string, { unit }: Figure): boolean {
  const noun = title.split(" ").at(-1) ?? "";
  return unit === "usd" || (unit === "number" && singular(noun) !== noun);
}

function shownFigures(view: LedgerView): Figure[] {
  const isTelling = ({ current, previous }: Figure, index: number): boolean =>
    index === 0 || !!current.value || !!previous?.value;
  return leadingFigures(view).slice(0, MOST_FIGURES).filter(isTelling);
}

function linesOf(view: LedgerView, { span, isShort }: Look): ScreenCell[][] {
  const { title } = view.ledger.data;
  const figures = shownFigures(view);
  const isOnTitleLine = !!figures[0] && titleNames(title, figures[0]);
  const lines = figures.map((figure, index): ScreenCell[] => {
    const label = index === 0 && isOnTitleLine ? title : `  ${figure.name}`;
    const compared = isShort ? [changeOf(figure)] : [figure.previous?.text ?? "-", figure.change];
    const changes = isNew(view) ? [...(isShort ? [] : ["-"]), index === 0 ? "new" : ""] : compared;
    return [[label, ""], textOf(figure, view), ...(span.previous ? changes : [])];
  });
  return isOnTitleLine ? lines : [[[title, ""]], ...lines];
}

function leadOf(findings: readonly string[], { isShort }: Look): string[] {
  const shown = isShort ? findings.slice(0, MOST_FINDINGS) : findings;
  const more = findings.length - shown.length;
  return [
    ...shown.map((finding) => `• ${finding}`),
    ...(more > 0 ? [`• ${more} more, in /overview wide.`] : []),
  ];
}

function listing(lead: string, names: readonly string[]): string | undefined {
  return names.length > 0 ? `${lead}: ${names.join(", ")}.` : undefined;
}

function notesOf(
  views: readonly LedgerView[],
  warnings: Overview["warnings"],
  { span, isShort }: Look,
): NonNullable<Screen["notes"]> {
  const titlesWhere = (test: (view: LedgerView) => unknown): string[] =>
    views.filter(test).map(({ ledger }) => ledger.data.title);
  const isYoung = ({ summary, previous }: LedgerView): boolean =>
    !!previous?.rowCount && !wasRecording(summary, previous.window);
  const partial = views.filter((view) => shownFigures(view).some(({ current }) => current.partial));
  // These never pass, so each digest would repeat them in full.
  const idle = warnings.filter(({ code }) => isShort && code === "hook_missing");
  return [
    span.previous && `Compared with ${span.previous.label}.`,
    listing(
      "A + marks a lower bound, explained by",
      partial.map(({ ledger }) => `/${ledger.data.command}`),
    ),
    listing("Only part of that was recorded for", titlesWhere(isYoung)),
    listing(
      "Yours only",
      titlesWhere(({ summary }) => summary.isOwnOnly),
    ),
    listing(
      "This host lacks hooks for",
      idle.map(({ ledger }) => ledger),
    ),
    ...warnings
      .filter((warning) => !idle.includes(warning))
      .map(({ ledger, message }) => `${ledger}: ${message}`),
  ];
}

/** Every installed ledger's leading figures, under what deserves attention. */
export async function overviewScreen(installed: Ledgers, asked: Look): Promise<Screen> {
  const { span, clock, heading, isShort } = asked;
  const { ledgers, failures } = await installed.open();
  const subject = `${heading}, ${span.window.label}`;
  if (ledgers.length + failures.length === 0) {
    return { title: `${subject}: no ledger is installed. "hermes-plugins add" installs them.` };
  }
  const [overview] = await gather({ ledgers, failures, spans: [span], clock });
  const { ledgers: all = [], warnings = [] } = overview ?? {};
  const views = all.filter(hasRows);
  const readable = ledgers.filter(({ name }) => views.some(({ ledger }) => ledger.name === name));
  const { findings, problems } = await findAttention(readable, span);
  const look = views.every(isNew) ? { ...asked, span: { ...span, previous: undefined } } : asked;
  const changeColumns = isShort ? [{ name: "change" }] : [{ name: "before" }, { name: "change" }];
  const ending = findings.length > 0 ? ". Worth a look:" : ":";
  return {
    title: subject + (views.length > 0 ? ending : ": nothing recorded."),
    lead: leadOf(findings, look),
    columns: [
      { name: "figure", align: "left" },
      { name: "now" },
      ...(look.span.previous ? changeColumns : []),
    ],
    rows: views.flatMap((view) => linesOf(view, look)),
    notes: [...notesOf(views, warnings, look), ...problems],
  };
}
