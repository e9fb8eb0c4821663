import type { PooledQuery, PooledReport } from "@hermes/plugin-sdk/internal";
import { Calendar, type Cell, counted, type Role } from "@hermes/plugin-sdk/ledger";
import {
  cellsOf,
  type ModelFigure,
  modelGrouping,
  NO_DATA,
  recordingIn,
  ZERO,
} from "./model-figure.ts";
import type { Answers, KnownLedger } from "./sources.ts";

const NEVER = Number.POSITIVE_INFINITY;
/** The failed attempts that led up to the first recorded call belong to it. */
const LEAD_SECONDS = 600;
const QUIET_SECONDS = 7 * 86_400;

/** The ledger that gives one half of the rate, and the key of that metric. */
interface Side {
  ledger: KnownLedger;
  key: string;
}

interface Rate {
  /** Missing where it would mislead. */
  figure?: ModelFigure;
  /** The ledger whose columns it follows. */
  after?: KnownLedger;
  notes: string[];
}

function sidesOf(ledgers: readonly KnownLedger[]): (Side | undefined)[] {
  const sideWith = (role: Role): Side | undefined =>
    ledgers.filter(modelGrouping).flatMap((ledger) => {
      const key = ledger.data.metrics.find((metric) => metric.role === role)?.key;
      return key ? { ledger, key } : [];
    })[0];
  return [sideWith("main_calls"), sideWith("errors")];
}

/** What the rate needs from `ledger`: only the rows that the other side can match. */
export function rateQuery(
  ledger: KnownLedger,
  answers: Answers,
  ledgers: readonly KnownLedger[],
): PooledQuery | undefined {
  const [passed, failed] = sidesOf(ledgers);
  const metrics = [passed, failed].flatMap((side) => (side?.ledger === ledger ? side.key : []));
  if (!failed || metrics.length === 0) return undefined;
  const recording = recordingIn(failed.ledger);
  const firstCalls = answers.get(passed?.ledger.name ?? "")?.get("joined")?.oldest ?? {};
  const startIn = (profile: string): number => {
    if (!recording.includes(profile)) return NEVER;
    if (ledger === passed?.ledger) return 0;
    return Object.hasOwn(firstCalls, profile) ? Number(firstCalls[profile]) - LEAD_SECONDS : NEVER;
  };
  const starts = ledger.sources.map(({ name }) => [name, startIn(name)]);
  return { metrics, notBefore: Object.fromEntries(starts) };
}

/** If errors begin long after calls do, the words that say until when there is none. */
function quietSpell(
  calls: PooledReport,
  errors: PooledReport,
  profile: string,
  timeZone: string,
): string | undefined {
  const firstError = errors.oldest[profile] ?? NEVER;
  const start = Math.max(calls.oldest[profile] ?? NEVER, calls.window.from ?? 0);
  if (start === NEVER || firstError <= Math.min(start + QUIET_SECONDS, calls.window.to ?? NEVER)) {
    return undefined;
  }
  return firstError === NEVER ? "" : ` before ${new Calendar(timeZone).dateOf(firstError)}`;
}

/** The error rate of each model, and what a reader must know about it. */
export function errorRate(
  answers: Answers,
  ledgers: readonly KnownLedger[],
  timeZone: string,
): Rate {
  const [passed, failed] = sidesOf(ledgers);
  const answer = (side: Side | undefined, query: string): PooledReport | undefined =>
    side && answers.get(side.ledger.name)?.get(query);
  const [calls, errors] = [answer(passed, "rated"), answer(failed, "rated")];
  const all = answer(failed, "joined");
  if (!failed || !all || !errors) return { notes: [] };
  const refuse = (reason: string): Rate => ({ notes: [`No error rate: ${reason}.`] });
  if (!passed || !calls)
    return refuse("it needs the successful calls, which no ledger here records");
  const profiles = recordingIn(failed.ledger).filter((name) => Object.hasOwn(calls.oldest, name));
  if (profiles.length === 0) {
    return refuse(`${failed.ledger.name} and ${passed.ledger.name} do not record side by side`);
  }
  if (errors.warnings.some(({ code }) => code === "history_dropped" || code === "damaged")) {
    return refuse("some errors of this window are gone");
  }
  if (calls.warnings.some(({ code }) => code === "damaged")) {
    return refuse("some calls of this window are gone");
  }
  const notes = ["Error rate: failed attempts among all main-loop attempts."];
  if (profiles.length < Object.keys({ ...calls.oldest, ...errors.oldest }).length) {
    notes.push(`It covers only the profiles with both ledgers: ${profiles.join(", ")}.`);
  }
  if ([passed, failed].some(({ ledger }) => ledger.sources.some(({ doubt }) => doubt))) {
    notes.push("It may be wrong, because a ledger may have missed events.");
  }
  if (errors.rowCount < all.rowCount) {
    const early = counted(all.rowCount - errors.rowCount, "error");
    notes.push(`It leaves out ${early} from when no calls were recorded.`);
  }
  for (const profile of profiles) {
    const until = quietSpell(calls, errors, profile, timeZone);
    if (until === undefined) continue;
    const where = profiles.length > 1 ? ` in ${profile}` : "";
    notes.push(
      `No error is on record${where}${until}; the rate is too low if ${failed.ledger.name} was added late.`,
    );
  }
  const [failedOf, passedOf] = [
    cellsOf(errors, failed.key, ZERO),
    cellsOf(calls, passed.key, ZERO),
  ];
  const of = (model: string): Cell => {
    // A table that was cut says nothing of the models that it left out.
    if (failedOf(model) === NO_DATA || passedOf(model) === NO_DATA) return NO_DATA;
    const failures = Number(failedOf(model).value);
    const value = (100 * failures) / (failures + Number(passedOf(model).value));
    if (Number.isNaN(value)) return NO_DATA;
    return { value, text: value > 0 && value < 0.05 ? "<0.1%" : `${value.toFixed(1)}%` };
  };
  return { figure: { name: "error rate", unit: "percent", of }, after: failed.ledger, notes };
}
