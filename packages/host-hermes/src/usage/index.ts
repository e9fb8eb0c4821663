import type { HostUsage } from "@hermes/plugin-sdk";
import { cachedPrices } from "./catalogue.ts";
import { type HistoryReader, readUsageHistory } from "./history.ts";

/** What Hermes keeps of usage and prices in a home. It is the same inside Hermes and outside. */
export function hermesUsage(home: string, reader: HistoryReader): HostUsage {
  return { history: () => readUsageHistory(home, reader), catalogue: cachedPrices(home) };
}
