import type { MatchLogic, ModelInfo, ModelPrice } from "@pydantic/genai-prices";
import { LISTED_VENDORS } from "./billing.ts";

/** The pinned release of the price library and the day it came out. Its data carries no date. */
export const PRICE_DATA = { version: "0.1.13", date: "2026-10-15" } as const;

// Prices change at midnight or on the half hour, so one look-up serves a quarter of an hour.
const SLOT_SECONDS = 900;
const MOST_MODELS = 2000;

/** A model's rates at one moment, or nothing if the list does not surely know the model. */
export type PriceList = (vendor: string, model: string, ts: number) => ModelPrice | undefined;

/** A model's name without what marks a mere snapshot or region of it. */
export function family(name: string): string {
  return name
    .toLowerCase()
    .replace(/^(?:(?:us|us-gov|eu|apac|au|jp|ca|global|regional)\.)?(?:anthropic\.)?/, "")
    .replace(
      /(?:-v\d+:\d+|(?<=claude.*)-v\d+|[-@]\d{8}|-\d{4}-\d\d-\d\d|-\d\d-\d\d|-\d{4}|-00\d|-latest|-preview|@)+$/,
      "",
    )
    .replaceAll(".", "-");
}

/** The library also matches by prefix and substring, which would price a new model as an old one. */
function namesExactly(match: MatchLogic, model: string): boolean {
  if ("or" in match) return match.or.some((each) => namesExactly(each, model));
  if ("and" in match) return match.and.some((each) => namesExactly(each, model));
  if ("regex" in match) return new RegExp(match.regex).exec(model)?.[0] === model;
  return Object.values(match).some((name) => family(name) === family(model));
}

function isSurely({ id, match }: ModelInfo, model: string): boolean {
  return family(id) === family(model) || namesExactly(match, model);
}

function spellingFor(vendor: string, model: string): string {
  const name = model.toLowerCase().trim();
  if (vendor === "openrouter") return name;
  if (vendor === "anthropic") return name.replace(/^anthropic\//, "").replaceAll(".", "-");
  // Hermes lets a vendor's own models carry OpenRouter's prefix.
  const prefix = vendor === "google" ? /^(?:google|models)\//.exec(name)?.[0] : `${vendor}/`;
  return prefix && name.startsWith(prefix) ? name.slice(prefix.length) : name;
}

/** Reads the data bundled in the library. Nothing here asks it to fetch newer data. */
export async function loadPriceList(): Promise<PriceList> {
  const { calcPrice } = await import("@pydantic/genai-prices");
  const known = new Map<string, { slot: number | undefined; rates: ModelPrice | undefined }>();
  return (vendor, model, ts) => {
    if (!LISTED_VENDORS.has(vendor)) return undefined;
    const key = `${vendor}\n${model}`;
    const slot = Math.floor(ts / SLOT_SECONDS);
    const cached = known.get(key);
    if (cached && (cached.slot ?? slot) === slot) return cached.rates;
    const timestamp = new Date(ts * 1000);
    if (Number.isNaN(timestamp.getTime())) return undefined;
    const name = spellingFor(vendor, model);
    const found = calcPrice({}, name, { providerId: vendor, timestamp });
    // An entry without token prices would come out as free.
    const isPriced =
      found?.model_price.input_mtok !== undefined && found.model_price.output_mtok !== undefined;
    const rates = found && isPriced && isSurely(found.model, name) ? found.model_price : undefined;
    if (known.size >= MOST_MODELS) known.clear();
    known.set(key, { slot: Array.isArray(found?.model.prices) ? slot : undefined, rates });
    return rates;
  };
}
