import type { ModelPrice } from "@pydantic/genai-prices";
import { SUBSCRIPTION } from "./billing.ts";
import { loadPriceList, type PriceList } from "./price-list.ts";
import type { Cost, Row } from "./row.ts";
import type { Settings } from "./settings.ts";

/** Costs are whole numbers, so that a total is the same in whatever order it is added up. */
export const NANOS_PER_DOLLAR = 1e9;

export type Pricer = (row: Row) => Cost;

type Prices = Pick<Settings, "prices" | "subscriptions">;

const same = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

/** The most specific of the user's own prices. */
function ownRates({ prices }: Prices, row: Row): ModelPrice | undefined {
  if (prices.length === 0) return undefined;
  const here = prices.filter(({ provider }) => !provider || same(provider, row.provider));
  const named = here.filter(({ model }) => same(model, row.model));
  const fitting = named.length > 0 ? named : here.filter(({ model }) => model === "*");
  const own = fitting.find(({ provider }) => provider) ?? fitting[0];
  return (
    own && {
      input_mtok: own.input,
      output_mtok: own.output,
      cache_read_mtok: own.cache_read,
      cache_write_mtok: own.cache_write,
    }
  );
}

/**
 * Gives the same as the library's own sum, as a test checks, but is fast enough for a million rows.
 * Hermes' `input_tokens` leaves out cached tokens, but they count towards a long-prompt tier.
 */
function nanosAt(rates: ModelPrice, row: Row): number {
  const prompt = row.input_tokens + row.cache_read_tokens + row.cache_write_tokens;
  const rate = (price: ModelPrice[string]): number | undefined =>
    typeof price === "object"
      ? (price.tiers.findLast(({ start }) => prompt > start)?.price ?? price.base)
      : price;
  const input = rate(rates.input_mtok) ?? 0;
  const output = rate(rates.output_mtok) ?? 0;
  const reasoning = Math.min(row.reasoning_tokens, row.output_tokens);
  const micros =
    row.input_tokens * input +
    row.cache_read_tokens * (rate(rates.cache_read_mtok) ?? input) +
    row.cache_write_tokens * (rate(rates.cache_write_mtok) ?? input) +
    (row.output_tokens - reasoning) * output +
    reasoning * (rate(rates.output_reasoning_mtok) ?? output) +
    (rate(rates.requests_kcount) ?? 0) * 1000;
  return Math.round(micros * 1000);
}

function listedRates(list: PriceList, row: Row): ModelPrice | undefined {
  if (row.billing === "") return undefined;
  const rates = list(row.billing, row.model, row.ts);
  // A router such as `openrouter/auto` says only in its response which model answered.
  const mayAskResponse = !rates && row.response_model !== "" && !row.model.endsWith(":free");
  return mayAskResponse ? list(row.billing, row.response_model, row.ts) : rates;
}

let loading: Promise<PriceList> | undefined;

/** Loads the price list, which takes memory: only a report or a budget may call this. */
export async function loadPricer(settings: Prices): Promise<Pricer> {
  loading ??= loadPriceList();
  const list = await loading;
  return (row) => {
    const own = ownRates(settings, row);
    const isFlatFee =
      row.billing === SUBSCRIPTION ||
      settings.subscriptions.some((name) => same(name, row.provider));
    if (isFlatFee && !own) return "subscription";
    if (!row.has_usage) return row.failed ? 0 : "unreported";
    const rates = own ?? listedRates(list, row);
    return rates ? nanosAt(rates, row) : "unpriced";
  };
}

/** Small sums keep four decimals, since one call often costs less than a cent. */
export function formatDollars(dollars: number): string {
  if (dollars > 0 && dollars < 0.00005) return "<$0.0001";
  if (dollars < 1) return `$${dollars.toFixed(4).replace(/0{1,2}$/, "")}`;
  return `$${dollars.toFixed(2).replace(/\B(?=(?:\d{3})+\.)/g, ",")}`;
}
