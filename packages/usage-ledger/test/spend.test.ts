import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ledgerOf } from "@hermes/plugin-sdk/ledger";
import { describe, expect, it } from "vitest";
import plugin from "../src/index.ts";
import { call, costing, prices, spend, start } from "./support.ts";

async function busyHost() {
  const host = start();
  const usage = {
    input_tokens: 12_000,
    output_tokens: 900,
    cache_read_tokens: 80_000,
    cache_write_tokens: 4000,
  };
  await host.emit(
    "post_api_request",
    call({ provider: "anthropic", model: "claude-sonnet-4-5", usage }),
  );
  await host.emit("post_api_request", call({ provider: "openai-codex", model: "gpt-5.2-codex" }));
  await host.emit(
    "post_api_request",
    call({ provider: "custom", model: "qwen3", platform: "cli" }),
  );
  await host.emit(
    "post_auxiliary_call",
    call({ aux_task: "title_generation", model: "gpt-4o-mini" }),
  );
  return host;
}

describe("/spend", () => {
  it("shows tokens and estimates, and says what the total leaves out", async () => {
    const host = await busyHost();
    expect(await host.command("/spend", { format: "text" })).toMatchInlineSnapshot(`
      "Model spend, last 24 hours:

      model              calls   input  output  cache read  cache write      cost  unpriced
      claude-sonnet-4-5      1  12,000     900      80,000        4,000   $0.0885         0
      gpt-4o-mini            1   1,000     100           0            0   $0.0002         0
      gpt-5.2-codex          1   1,000     100           0            0      plan         0
      qwen3                  1   1,000     100           0            0  unpriced         1
      total                  4  15,000   1,200      80,000        4,000  $0.0887+         1

      Costs are estimates in US dollars, from list prices of 2026-10-15.
      The total is partial: no price is known for 1 call (qwen3). Add it to the prices setting.
      A subscription (plan) covers 1 call; its fee is not included."
    `);
    expect(host.problems).toEqual([]);
  });

  it.each([
    ["providers", "provider", ["anthropic", "openai", "custom", "openai-codex"]],
    ["tasks", "task", ["main", "title_generation"]],
    ["platforms", "platform", ["telegram", "cli"]],
    ["days", "day", ["2026-01-15"]],
  ])("groups by %s with the same total", async (word, heading, labels) => {
    const { rows, total } = await spend(await busyHost(), word);
    expect(rows.map((row: Record<string, string>) => row[heading])).toEqual(labels);
    expect(total).toMatchObject({ calls: 4, input: 15_000, cost: 0.08871, unpriced: 1 });
  });

  it("gives other reports each model's main-loop calls, tokens and cost", async () => {
    const host = start();
    await host.emit("post_api_request", call());
    await host.emit("post_auxiliary_call", call({ aux_task: "vision" }));
    const ctx = host.dispatcher.context("usage-ledger");
    const report = await ledgerOf(plugin)?.query(ctx, { group: "comparison" });
    expect(report?.columns.map(({ name }) => name)).toEqual([
      "model",
      "calls",
      "main calls",
      "tokens",
      "cost",
      "unpriced",
    ]);
    expect(report?.rows[0]?.map(({ value }) => value)).toEqual(["gpt-4o", 2, 1, 2200, 0.007, 0]);
  });

  it("agrees between chat, JSON and CSV across a clock change", async () => {
    // In Berlin, 25 October 2026 has 25 hours: from 22:00 on the 24th to 23:00 on the 25th, UTC.
    const first = Date.UTC(2026, 9, 24, 21, 30) / 1000;
    const host = start({ prices }, { timeZone: "Europe/Berlin", now: first + 30 * 3600 });
    for (let hour = 0; hour < 27; hour++) {
      await host.emit("post_api_request", costing(0.1, { ended_at: first + hour * 3600 }));
    }
    const args = "2026-10-24..2026-10-26 days";
    const expected = [
      ["2026-10-26", 1, 100_000, 0.1],
      ["2026-10-25", 25, 2_500_000, 2.5],
      ["2026-10-24", 1, 100_000, 0.1],
      ["total", 27, 2_700_000, 2.7],
    ];
    const figures = (text: string, separator: RegExp) =>
      text
        .split("\n")
        .filter((line) => /^(2026|total)/.test(line))
        .map((line) => line.split(separator))
        .map((cells) => [
          cells[0],
          ...[1, 2, 6].map((at) => Number(cells[at]?.replace(/[$,]/g, ""))),
        ]);
    const { rows, total } = await spend(host, args);
    expect([...rows, total].map((row) => [row.day, row.calls, row.input, row.cost])).toEqual(
      expected,
    );
    expect(figures(await host.command(`/spend ${args} wide`, { format: "chat" }), / +/)).toEqual(
      expected,
    );
    expect(figures(await host.command(`/spend ${args}`, { format: "csv" }), /,/)).toEqual(expected);
  });
});

describe("what is one call", () => {
  it("a second delivery is not, also after a restart or in another process", async () => {
    const host = start();
    const event = call({ ended_at: host.now });
    await host.emit("post_api_request", event);
    await host.emit("post_api_request", event);
    await host.restart();
    await host.emit("post_api_request", event);
    await start({}, { home: host.home }).emit("post_api_request", event);
    expect((await spend(host)).total).toMatchObject({ calls: 1, input: 1000 });
  });

  it("a retry under the same request id is, and so is each call without an id", async () => {
    const host = start();
    const main = call({ ended_at: host.now - 9 });
    await host.emit("post_api_request", main);
    await host.emit("post_api_request", { ...main, ended_at: host.now - 5 });
    const side = call({ aux_task: "compression" });
    await host.emit("post_auxiliary_call", { ...side, usage: null, error_type: "RateLimitError" });
    await host.emit("post_auxiliary_call", { ...side, retry_count: 1 });
    const anonymous = call({ api_request_id: "" });
    await host.emit("post_api_request", anonymous);
    await host.emit("post_api_request", anonymous);
    expect((await spend(host)).total).toMatchObject({ calls: 6, input: 5000, unpriced: 0 });
  });

  it.each([true, false])(
    "a Mixture of Agents' aggregator counts once (streamed: %s)",
    async (streaming) => {
      const host = start();
      const side = call({
        aux_task: "moa_aggregator",
        streaming,
        ...(streaming && { usage: null }),
      });
      await host.emit("post_auxiliary_call", side);
      await host.emit("post_api_request", call({ provider: "moa", model: "default" }));
      expect((await spend(host)).rows).toMatchObject([{ model: "gpt-4o", calls: 1, cost: 0.0035 }]);
    },
  );

  it.each([null, { input_tokens: 0, output_tokens: 0, request_count: 1 }])(
    "one with the usage %j is never free",
    async (usage) => {
      const host = start();
      await host.emit("post_auxiliary_call", call({ aux_task: "vision", usage }));
      const { total, footer } = await spend(host);
      expect(total).toMatchObject({ calls: 1, cost: null, unpriced: 1 });
      expect(footer).toContain("The total is partial: 1 call came without token counts.");
    },
  );

  it("its row holds no content, address or raw id", async () => {
    const host = start();
    const secrets = {
      base_url: "https://private.example/v1",
      response: { text: "private" },
      session_id: "private",
    };
    await host.emit("post_api_request", call(secrets));
    const stored = readFileSync(join(host.dataDir("usage-ledger"), "usage.jsonl"), "utf8");
    expect(JSON.parse(stored)).toMatchObject({ model: "gpt-4o", input_tokens: 1000 });
    expect(stored).not.toMatch(/private|request-/);
  });
});
