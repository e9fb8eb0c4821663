import type { LedgerData, PooledSource } from "@hermes/plugin-sdk/ledger";

export interface Source extends PooledSource {
  /** False if nothing suggests that it ever recorded in this profile. */
  hasRecorded: boolean;
  /** Why it may have missed events there, such as not being enabled. */
  doubt: string | undefined;
}

/** A ledger, with a context in each profile that has it. */
export interface OpenLedger {
  name: string;
  data: LedgerData;
  sources: Source[];
}

/** A plugin that the report had to leave out. */
export interface Failure {
  ledger: string;
  message: string;
}
