import { readFileSync } from "node:fs";
import { calcPrice, findProvider } from "@pydantic/genai-prices";
import { expect, it, vi } from "vitest";
import { LISTED_VENDORS } from "../src/billing.ts";
import { formatDollars, loadPricer } from "../src/cost.ts";
import { PRICE_DATA } from "../src/price-list.ts";
import { asStored, type Row } from "../src/row.ts";
import { call, spend, start } from "./support.ts";

async function totalFor(fields: object, settings: object = {}) {
  const host = start(settings);
  await host.emit("post_api_request", call(fields));
  return (await spend(host)).total;
}

it.each([
  ["openai-api", "gpt-4o-2024-08-06", "", 0.0035],
  ["custom", "gpt-4o", "https://api.openai.com/v1", 0.0035],
  ["openai.responses", "gpt-4o", "", 0.0035],
  ["openrouter", "openai/gpt-4o", "", 0.0035],
  ["auto", "anthropic/claude-sonnet-4.5", "https://openrouter.ai/api/v1/", 0.0045],
  ["anthropic", "claude-sonnet-4-5-20250929", "", 0.0045],
  ["anthropic", "anthropic/claude-sonnet-4.5", "", 0.0045],
  ["bedrock", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "", 0.00495],
  ["vertex", "google/gemini-2.5-pro", "", 0.00225],
  ["gemini", "gemini-2.5-pro-preview-05-06", "", 0.00225],
  ["openrouter", "anthropic/claude-sonnet-4.5:free", "", 0],
])("prices %s %s", async (provider, model, base_url, cost) => {
  expect(await totalFor({ provider, model, base_url })).toMatchObject({ cost, unpriced: 0 });
});

it.each([
  ["openai", "gpt-99", ""],
  ["anthropic", "claude-opus-4-7-turbo-max", ""],
  ["openai", "my-moderation-llm", ""],
  ["custom", "gpt-4o", "http://127.0.0.1:8080/v1"],
  ["custom", "gpt-4o", "https://api.openai.com.example/v1"],
  ["my-openai-proxy", "gpt-4o", ""],
  ["constructor", "gpt-4o", ""],
])("leaves %s %s unpriced", async (provider, model, base_url) => {
  expect(await totalFor({ provider, model, base_url })).toMatchObject({ cost: null, unpriced: 1 });
});

it.each([
  [{ provider: "openai-codex" }, {}],
  [{ provider: "copilot" }, {}],
  [{ provider: "xai-oauth", model: "grok-4", base_url: "https://api.x.ai/v1" }, {}],
  [{ provider: "zai", base_url: "https://api.z.ai/api/coding/paas/v4" }, {}],
  [{ provider: "anthropic", model: "claude-sonnet-4-5" }, { subscriptions: ["Anthropic"] }],
])("puts no API price on the subscription %j", async (fields, settings) => {
  expect(await totalFor(fields, settings)).toMatchObject({ input: 1000, cost: null, unpriced: 0 });
});

it("prices a router's call by the model that answered", async () => {
  const fields = {
    provider: "openrouter",
    model: "openrouter/auto",
    response_model: "openai/gpt-4o",
  };
  expect((await totalFor(fields)).cost).toBe(0.0035);
});

it("takes the most specific of the user's prices, zero included", async () => {
  const prices = [
    { model: "*", provider: "custom", input: 0, output: 0 },
    { model: "GPT-4o", input: 1, output: 10 },
    { model: "gpt-4o", provider: "azure", input: 2, output: 20, cache_read: 1 },
  ];
  const usage = { input_tokens: 1000, output_tokens: 100, cache_read_tokens: 1000 };
  expect((await totalFor({ usage }, { prices })).cost).toBe(0.003);
  expect((await totalFor({ usage, provider: "azure" }, { prices })).cost).toBe(0.005);
  expect(await totalFor({ provider: "custom", model: "qwen3" }, { prices })).toMatchObject({
    cost: 0,
    unpriced: 0,
  });
});

it("gives the library's own figure for its models, with caches, tiers and times of day, offline", async () => {
  const fetched = vi.spyOn(globalThis, "fetch").mockRejectedValue(new Error("offline"));
  const price = await loadPricer({ settings: { prices: [], subscriptions: [] }, usage: {} });
  const cases = [
    [Date.UTC(2025, 0, 2, 3), 1234],
    [Date.UTC(2026, 9, 1, 16, 29), 193_000],
    [Date.UTC(2026, 9, 1, 16, 31), 193_001],
  ] as const;
  let compared = 0;
  const differences: string[] = [];
  for (const billing of LISTED_VENDORS) {
    const provider = findProvider({ providerId: billing });
    expect(provider?.id).toBe(billing);
    for (const { id: model } of provider?.models ?? []) {
      for (const [time, input_tokens] of cases) {
        const tokens = { output_tokens: 700, cache_read_tokens: 5000, cache_write_tokens: 2000 };
        const fields = { ...tokens, billing, model, input_tokens, has_usage: true };
        const cost = price(asStored(fields as Row, time / 1000));
        if (typeof cost !== "number") continue;
        const usage = { ...tokens, input_tokens: input_tokens + 7000 };
        const theirs = calcPrice(usage, model, { providerId: billing, timestamp: new Date(time) });
        if (!(Math.abs(cost - (theirs?.total_price ?? Number.NaN) * 1e9) <= 1))
          differences.push(model);
        compared++;
      }
    }
  }
  expect(differences).toEqual([]);
  expect(compared).toBeGreaterThan(3000);
  expect(fetched).not.toHaveBeenCalled();
  fetched.mockRestore();
});

it("dates the release of the library that is pinned", () => {
  const { dependencies } = JSON.parse(
    readFileSync(new URL("../package.json", import.meta.url), "utf8"),
  );
  expect(dependencies["@pydantic/genai-prices"]).toBe(PRICE_DATA.version);
});

it("never shows a cost as nothing", () => {
  expect([0, 0.00001, 0.0035, 0.5, 0.99996, 1234.567].map(formatDollars)).toEqual([
    "$0.00",
    "<$0.0001",
    "$0.0035",
    "$0.50",
    "$1.00",
    "$1,234.57",
  ]);
});
