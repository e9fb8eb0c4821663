import { statSync } from "node:fs";
import { join } from "node:path";
import { isRecord, type PriceCatalogue, type TokenRates } from "@hermes/plugin-sdk";
import { decodeText, readUpTo } from "@hermes/plugin-sdk/storage";

const LARGEST_CACHE_BYTES = 64 * 1024 * 1024;
const RECHECK_MS = 5000;

type Listing = [provider: string, model: string, rates: TokenRates | undefined];
type Lists = Map<string, Map<string, TokenRates>>;

/** Hermes' names of providers, where models.dev has another. */
const MODELS_DEV_NAMES = new Map(
  Object.entries({
    "ai-gateway": "vercel",
    "azure-foundry": "azure",
    bedrock: "amazon-bedrock",
    fireworks: "fireworks-ai",
    gemini: "google",
    gmi: "gmicloud",
    kilocode: "kilo",
    "meta-ai": "meta",
    moonshot: "moonshotai",
    novita: "novita-ai",
    "openai-api": "openai",
    "opencode-zen": "opencode",
    together: "togetherai",
    vertex: "google-vertex",
    "x-ai": "xai",
  }),
);

const objectIn = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});
const entriesOf = (value: unknown): [string, Record<string, unknown>][] =>
  Object.entries(objectIn(value)).map(([key, each]) => [key, objectIn(each)]);

/** OpenRouter writes numbers as text, and -1 for a router whose price varies. */
function ratesOf(values: unknown[], scale: number): TokenRates | undefined {
  const [input, output, cache_read, cache_write] = values.map((value) => {
    const rate = Number.parseFloat(String(value)) * scale;
    return rate >= 0 && Number.isFinite(rate) ? rate : undefined;
  });
  if (input === undefined || output === undefined) return undefined;
  return { input, output, cache_read, cache_write };
}

function modelsApiListings(provider: string, models: unknown): Listing[] {
  return entriesOf(models).map(([model, { pricing }]) => {
    const { prompt, completion, ...cache } = objectIn(pricing);
    const read = cache.cache_read ?? cache.input_cache_read;
    const write = cache.cache_write ?? cache.input_cache_write;
    return [provider, model, ratesOf([prompt, completion, read, write], 1e6)];
  });
}

function modelsDevRates(cost: unknown): TokenRates | undefined {
  const { input, output, cache_read, cache_write, context_over_200k } = objectIn(cost);
  const rates = ratesOf([input, output, cache_read, cache_write], 1);
  const long = context_over_200k ? modelsDevRates(context_over_200k) : undefined;
  return rates && long ? { ...rates, long_prompt: { ...long, above: 200_000 } } : rates;
}

/** A provider's own word comes last, and so wins. */
const CACHES: Record<string, (cache: unknown) => Listing[]> = {
  "models_dev_cache.json": (cache) =>
    entriesOf(cache).flatMap(([provider, { models }]) =>
      entriesOf(models).map(
        ([model, { cost }]): Listing => [provider, model, modelsDevRates(cost)],
      ),
    ),
  "cache/openrouter_model_metadata.json": (cache) => modelsApiListings("openrouter", cache),
  // Rows hold no address, so only an endpoint that is one provider's can be told from the others.
  "cache/endpoint_model_metadata.json": (cache) =>
    entriesOf(cache)
      .filter(([address]) => address.startsWith("https://inference-api.nousresearch.com/"))
      .flatMap(([, { models }]) => modelsApiListings("nous", models)),
};

function parsed(file: string): unknown {
  try {
    return JSON.parse(decodeText(readUpTo(file, LARGEST_CACHE_BYTES) ?? Buffer.of()) ?? "");
  } catch {
    // Hermes replaces a damaged cache. Until then, reports name the models that lack a price.
    return undefined;
  }
}

function readLists(home: string): Lists {
  const lists: Lists = new Map();
  for (const [name, listingsIn] of Object.entries(CACHES)) {
    for (const [provider, model, rates] of listingsIn(parsed(join(home, name)))) {
      if (!rates) continue;
      lists.set(provider, (lists.get(provider) ?? new Map()).set(model.toLowerCase(), rates));
    }
  }
  return lists;
}

function versionOf(file: string): string {
  try {
    const { mtimeMs, size } = statSync(file);
    return `${mtimeMs} ${size}`;
  } catch {
    return "";
  }
}

/** The prices that Hermes has cached in a home. They are read when one is first asked for. */
export function cachedPrices(home: string): () => PriceCatalogue {
  let lists: Lists = new Map();
  let versions = "";
  return () => {
    let checkAt = 0;
    return (provider, model) => {
      if (performance.now() >= checkAt) {
        const current = Object.keys(CACHES)
          .map((name) => versionOf(join(home, name)))
          .join();
        if (current !== versions) lists = readLists(home);
        [versions, checkAt] = [current, performance.now() + RECHECK_MS];
      }
      return lists.get(MODELS_DEV_NAMES.get(provider) ?? provider)?.get(model.toLowerCase());
    };
  };
}
