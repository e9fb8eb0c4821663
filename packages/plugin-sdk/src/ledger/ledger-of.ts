import type { Plugin } from "../plugin.ts";
import { LEDGER_VERSION } from "./ledger.ts";
import type { LedgerData } from "./ledger-data.ts";

/** The ledger of any plugin that has one which this SDK can read. */
export function ledgerOf(plugin: Plugin): LedgerData | undefined {
  const { ledger } = plugin as { ledger?: LedgerData };
  return ledger?.version === LEDGER_VERSION ? ledger : undefined;
}
