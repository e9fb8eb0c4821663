import type { PooledReport, PooledSource } from "@hermes/plugin-sdk/internal";
import type { DescribedLedger, LedgerData } from "@hermes/plugin-sdk/ledger";

export interface Source extends PooledSource {
  /** False if nothing suggests that it ever recorded in this profile. */
  hasRecorded?: boolean;
  /** Why it may have missed events there, such as not being enabled. */
  doubt?: string | undefined;
}

/** A ledger, with a context in each profile that has it. */
export interface OpenLedger<Data = LedgerData> {
  name: string;
  data: Data;
  sources: Source[];
}

export type KnownLedger = OpenLedger<DescribedLedger>;

/** One window's reports by ledger name, then by the key of their query. */
export type Answers = Map<string, Map<string, PooledReport>>;

/** A plugin that the report had to leave out. */
export interface Failure {
  ledger: string;
  message: string;
}
