import type { PriceCatalogue } from "@hermes/plugin-sdk";
import { expect, it } from "vitest";
import { call, spend, start } from "./support.ts";

const usage = { input_tokens: 100_000 };
const rates = { input: 7, output: 0, long_prompt: { above: 200_000, input: 14, output: 0 } };
const catalogue: PriceCatalogue = (provider, model) =>
  (provider === "openrouter" && model === "new/model") ||
  provider === "alibaba" ||
  model === "gpt-4o" ||
  model === "x-ai/grok-4"
    ? rates
    : undefined;

async function totalFor(fields: object, settings: object = {}) {
  const host = start(settings, { services: { usage: { catalogue: () => catalogue } } });
  await host.emit("post_api_request", call({ usage, ...fields }));
  return (await spend(host)).total;
}

it("takes the user's price, a reported cost, the library, the host's estimate, then its catalogue", async () => {
  const prices = [{ model: "gpt-4o", input: 10, output: 0 }];
  const told = { cost_usd: 2, estimated_usd: 3 };
  expect((await totalFor(told, { prices })).cost).toBe(1);
  expect((await totalFor(told)).cost).toBe(2);
  expect((await totalFor({ estimated_usd: 3 })).cost).toBe(0.25);
  expect((await totalFor({ provider: "alibaba", estimated_usd: 3 })).cost).toBe(3);
  expect((await totalFor({ provider: "alibaba" })).cost).toBe(0.7);
});

it.each([
  [{ provider: "bedrock", model: "us.anthropic.claude-opus-4-6-v1" }, 0.55],
  [{ provider: "amazon-bedrock", model: "global.anthropic.claude-opus-4-6-v1" }, 0.5],
  [
    {
      provider: "bedrock",
      model: "us.anthropic.claude-opus-4-6-v1",
      response_model: "claude-opus-4-6",
    },
    0.55,
  ],
  [{ provider: "azure-foundry", model: "gpt-4", response_model: "gpt-4o-2024-11-20" }, 0.25],
  [{ provider: "azure-openai-responses", model: "gpt-4o-mini", response_model: "gpt-4o" }, 0.25],
  [{ provider: "openai", model: "gpt-4", response_model: "gpt-4o-2024-11-20" }, 0.25],
  [{ provider: "google-vertex", model: "gemini-2.5-pro" }, 0.125],
  [{ provider: "openrouter", model: "openai/gpt-4o:nitro" }, 0.25],
  [{ provider: "nous", model: "openai/gpt-4o" }, 0.25],
  [{ provider: "nous", model: "new/model" }, 0.7],
  [{ provider: "nous", model: "x-ai/grok-4" }, 0.7],
  [{ provider: "nous", model: "new/model:free", response_model: "openai/gpt-4o" }, 0],
  [{ provider: "alibaba", usage: { input_tokens: 1e6 } }, 14],
  [{ provider: "ollama", model: "qwen3", base_url: "http://192.168.1.5:11434/v1" }, 0],
  [{ provider: "lmstudio.chat", model: "qwen3" }, 0],
  [{ cost_usd: 0.5, usage: undefined }, 0.5],
  [{ cost_usd: -1 }, 0.25],
])("prices %j", async (fields, cost) => {
  expect(await totalFor(fields)).toMatchObject({ cost, unpriced: 0 });
});

it.each([
  { provider: "azure", model: "gpt-4", response_model: "gpt-99" },
  { provider: "ollama", model: "qwen3:480b-cloud" },
  { provider: "vllm", model: "qwen3", base_url: "https://models.example.com/v1" },
])("does not guess at %j", async (fields) => {
  expect(await totalFor(fields)).toMatchObject({ cost: null, unpriced: 1 });
});

it.each([
  { provider: "zai", base_url: "https://api.z.ai/api/coding/paas/v4", cost_usd: 1 },
  { provider: "alibaba", base_url: "https://coding-intl.dashscope.aliyuncs.com/v1" },
  { provider: "custom", base_url: "https://opencode.ai/zen/go/v1" },
  { provider: "xiaomi-token-plan-sgp" },
  { provider: "tencent-tokenplan" },
  { provider: "qwen-token-plan-individual-cn" },
  { provider: "volcengine-plan" },
  { provider: "minimax-portal", base_url: "https://api.minimax.io/anthropic" },
  { provider: "google-ai-ultra", base_url: "https://generativelanguage.googleapis.com/v1beta" },
])("puts %j on a plan", async (fields) => {
  expect(await totalFor(fields)).toMatchObject({ cost: null, unpriced: 0 });
});

it("marks a total as partial for what the host leaves out, and says what", async () => {
  const host = start();
  await host.emit("post_api_request", call({ usage, undercount: "thinking tokens" }));
  await host.emit("on_session_end", { turn_id: "t0" });
  expect(await host.command("/spend")).toMatch(/\$0\.25\+[\s\S]*did not count thinking tokens\./);
  await host.emit("on_session_end", { turn_id: "t1", uncounted_calls: "the summary" });
  expect(await host.command("/spend")).toContain("did not count thinking tokens, the summary.");
});
