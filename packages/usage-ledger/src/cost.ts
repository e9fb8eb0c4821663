import type { HostUsage, PriceCatalogue, TokenRates } from "@hermes/plugin-sdk";
import type { ModelPrice } from "@pydantic/genai-prices";
import { billingOf, SUBSCRIPTION } from "./billing.ts";
import { isFree, namesOf } from "./model-names.ts";
import { loadPriceList, type PriceList } from "./price-list.ts";
import { type Cost, callsOf, type Row } from "./row.ts";
import type { Settings } from "./settings.ts";

/** Costs are whole numbers, so that a total is the same in whatever order it is added up. */
export const NANOS_PER_DOLLAR = 1e9;

export type Pricer = (row: Row) => Cost;

type Prices = Pick<Settings, "prices" | "subscriptions">;

interface PriceSources {
  settings: Prices;
  usage: HostUsage;
}

const nanosIn = (dollars: number): number => Math.round(dollars * NANOS_PER_DOLLAR);
const same = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

/** The most specific of the user's own prices. */
function ownRates({ prices }: Prices, row: Row): TokenRates | undefined {
  if (prices.length === 0) return undefined;
  const here = prices.filter(({ provider }) => !provider || same(provider, row.provider));
  for (const name of [row.model, row.response_model, "*"]) {
    const named = here.filter(({ model }) => same(model, name));
    if (named.length > 0) return named.find(({ provider }) => provider) ?? named[0];
  }
  return undefined;
}

/**
 * Gives the same as the library's own sum, as a test checks, but is fast enough for a million rows.
 * Hermes' `input_tokens` leaves out cached tokens, but they count towards a long-prompt tier.
 */
function nanosAt(rates: ModelPrice, row: Row): number {
  // An imported row adds up a session, so its average call sets the tier.
  const calls = callsOf(row);
  const prompt = (row.input_tokens + row.cache_read_tokens + row.cache_write_tokens) / calls;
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
    (rate(rates.requests_kcount) ?? 0) * 1000 * calls;
  return Math.round(micros * 1000);
}

const converted = new WeakMap<TokenRates, ModelPrice>();

function asModelPrice(rates: TokenRates): ModelPrice {
  const known = converted.get(rates);
  if (known) return known;
  const long = rates.long_prompt;
  const price: ModelPrice = {};
  for (const kind of ["input", "output", "cache_read", "cache_write"] as const) {
    const [base, raised] = [rates[kind], long?.[kind]];
    price[`${kind}_mtok`] =
      long && base !== undefined && raised !== undefined
        ? { base, tiers: [{ start: long.above, price: raised }] }
        : base;
  }
  converted.set(rates, price);
  return price;
}

/** `list` and `catalogue` are asked for each of the call's names, best first. */
function knownCost(list: PriceList, catalogue: PriceCatalogue | undefined, row: Row): Cost {
  const { billing, ts } = row;
  if (isFree(row)) return 0;
  const names = namesOf(row);
  const first = (ratesOf: (name: string) => ModelPrice | undefined): number | undefined => {
    for (const name of names) {
      const rates = ratesOf(name);
      if (rates) return nanosAt(rates, row);
    }
    return undefined;
  };
  // Rows of an earlier release name no vendor where it knew none.
  const vendor = billing || billingOf(row.provider);
  if (vendor === SUBSCRIPTION) return "subscription";
  const listed = vendor ? first((name) => list(vendor, name, ts)) : undefined;
  if (listed !== undefined) return listed;
  if (row.host_usd !== null) return nanosIn(row.host_usd);
  const cachedFor = (provider: string): number | undefined =>
    first((name) => {
      const rates = catalogue?.(provider, name);
      return rates && asModelPrice(rates);
    });
  const cached = (vendor ? cachedFor(vendor) : undefined) ?? cachedFor(row.provider);
  if (cached !== undefined || vendor !== "nous") return cached ?? "unpriced";
  // Nous Portal offers OpenRouter's models under OpenRouter's names.
  return first((name) => list("openrouter", name, ts)) ?? cachedFor("openrouter") ?? "unpriced";
}

let loading: Promise<PriceList> | undefined;

/**
 * Loads the price list, which takes memory: only a report, a budget or a cap may call this. The
 * order is the user's price, a plan, a reported cost, the list, and what the host knows.
 */
export async function loadPricer({ settings, usage }: PriceSources): Promise<Pricer> {
  loading ??= loadPriceList();
  const list = await loading;
  const catalogue = usage.catalogue?.();
  return (row) => {
    const own = ownRates(settings, row);
    if (own && row.has_usage) return nanosAt(asModelPrice(own), row);
    const isFlatFee =
      row.billing === SUBSCRIPTION ||
      settings.subscriptions.some((name) => same(name, row.provider));
    if (isFlatFee && !own) return "subscription";
    if (row.reported_usd !== null) return nanosIn(row.reported_usd);
    if (!row.has_usage) return row.failed ? 0 : "unreported";
    return knownCost(list, catalogue, row);
  };
}

/** Small sums keep four decimals, since one call often costs less than a cent. */
export function formatDollars(dollars: number): string {
  if (dollars > 0 && dollars < 0.00005) return "<$0.0001";
  if (dollars < 1) return `$${dollars.toFixed(4).replace(/0{1,2}$/, "")}`;
  return `$${dollars.toFixed(2).replace(/\B(?=(?:\d{3})+\.)/g, ",")}`;
}
