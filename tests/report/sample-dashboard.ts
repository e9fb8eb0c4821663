import type { HermesOptions } from "../hosts/support/hermes.ts";
import { writeSample, writeTurns } from "./sample.ts";

const caps = [
  { usd: 100, per: "month" },
  { tokens: "5M", per: "week", each: "user" },
  { usd: 10, per: "month", each: "job" },
];

/** A Hermes whose dashboard has the sample rows, up to the present, and three caps. */
export const SAMPLE_DASHBOARD: HermesOptions = {
  plugins: ["overview", "usage-ledger", "tool-ledger", "error-ledger", "stream-speed"],
  config: {
    timezone: "Europe/Berlin",
    plugins: { entries: { "usage-ledger": { settings: { caps } } } },
  },
  prepare({ home }) {
    const now = Math.floor(Date.now() / 1000);
    writeSample(home, now);
    writeTurns(home, now);
  },
  start: false,
};
