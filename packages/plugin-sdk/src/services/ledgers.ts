import type { Call } from "../call.ts";
import type { BaseContext, OutputFormat } from "../context.ts";
import type { DescribedLedger } from "../ledger/derived-metrics.ts";
import type { Description } from "../ledger/metrics.ts";
import type { Query, Report, Warning } from "../ledger/report/report.ts";
import type { StoredRow } from "../ledger/row-codec.ts";
import type { Timeline, TimelineList, TimelineQuery } from "../ledger/timelines.ts";
import type { Window } from "../ledger/window.ts";
import type { Plugin } from "../plugin.ts";
import type { Service } from "./service.ts";

export interface LedgerSummary extends Description {
  /** Its plugin's name. */
  name: string;
  title: string;
  /** Its slash command, without the slash. */
  command: string;
  /** The grouping words that this caller may use, the default first. */
  groups: readonly string[];
}

export interface LedgerAnswer {
  /** What its command would reply. */
  text: string;
  /** Absent for `help`. */
  report?: Report;
}

/** A plugin that did not load or cannot be described, so its ledger, if it has one, is missing. */
export interface MissingLedger {
  ledger: string;
  message: string;
}

/** The `ledgers` and `failures` that `gather` of `@hermes/report` takes. */
export interface OpenLedgers {
  ledgers: {
    name: string;
    /** It reads for this caller, whatever `ctx` it is given, and refuses `clear`. */
    data: DescribedLedger;
    sources: { name: string; ctx: BaseContext }[];
  }[];
  failures: MissingLedger[];
}

/**
 * Reads the installed ledgers, as far as the caller may see them. `ledger` is a plugin's name or
 * its command. A wrong name, word, grouping or metric rejects with `usage`.
 */
export interface Ledgers {
  list(): Promise<LedgerSummary[]>;
  /** Answers the words that would follow its slash command, such as `7d models`. */
  ask(
    ledger: string,
    words?: string,
    options?: { format?: OutputFormat; signal?: AbortSignal },
  ): Promise<LedgerAnswer>;
  query(ledger: string, query?: Query, options?: { signal?: AbortSignal }): Promise<Report>;
  /** Shows `visit` each row of a window in the order of writing, in constant memory. */
  scan(
    ledger: string,
    window: Window,
    visit: (row: StoredRow) => void,
    options?: { signal?: AbortSignal },
  ): Promise<{ skipped: number; warnings: Warning[] }>;
  /** Lists turns. `undefined` if no installed ledger declares `timelines`. */
  timelines(query?: TimelineQuery): Promise<TimelineList | undefined>;
  /** One turn's steps. `undefined` if the caller may see no turn whose id starts so. */
  timeline(id: string): Promise<Timeline | undefined>;
  /** All of them, for several queries in one pass or for a report across them. */
  open(): Promise<OpenLedgers>;
}

/** A plugin in the same process, whose ledger may be read. */
export interface Neighbour {
  plugin: Plugin;
  context(call: Call): BaseContext;
  caughtUp(): Promise<unknown>;
  enter<T>(work: () => T): T;
}

export interface LedgerBorrower {
  ctx: BaseContext;
  call: Call;
  around: {
    loaded: ReadonlyMap<string, Neighbour>;
    host: { loadLedgers?(reader: string): Promise<MissingLedger[]> };
  };
}

export const ledgersService: Service<{ ledgers: Ledgers }, never, LedgerBorrower> = {
  may: "read the rows of every installed ledger, as far as the caller may see them",
  isBuiltIn: true,
  lend(borrower) {
    // Most hosts never need this code.
    const lent = async (): Promise<Ledgers> =>
      (await import("../ledger/lent-ledgers.ts")).lentLedgers(borrower);
    return {
      ledgers: {
        list: async () => (await lent()).list(),
        ask: async (...given) => (await lent()).ask(...given),
        query: async (...given) => (await lent()).query(...given),
        scan: async (...given) => (await lent()).scan(...given),
        timelines: async (...given) => (await lent()).timelines(...given),
        timeline: async (...given) => (await lent()).timeline(...given),
        open: async () => (await lent()).open(),
      },
    };
  },
};
