import { describe, expect, it } from "vitest";
import { buildsForSlowSuite, callTool, useHermes, waitFor } from "./support/index.ts";
import { zoneAtNoon } from "./support/ledgers.ts";

// Only output costs anything, a cent a token, so that a script can set a call's price.
const settings = { prices: [{ model: "mock-model", input: 0, output: 10_000 }], daily_budget: 100 };

const builds = buildsForSlowSuite();

describe.each(builds)("usage-ledger on Hermes $version", (build) => {
  const hermes = useHermes(build, {
    plugins: ["usage-ledger"],
    env: { TZ: zoneAtNoon() },
    config: { plugins: { entries: { "usage-ledger": { settings } } } },
  });
  const reportsSideCalls = build.has("post_auxiliary_call");
  const reported = () => hermes.model.requests.flatMap(({ usage }) => usage ?? []);
  const recordedCalls = async () =>
    JSON.parse((await hermes.home.cli(["run", "/spend", "--json"])).stdout).total?.calls;
  const allRecorded = () => expect.poll(recordedCalls, { timeout: 40_000 }).toBe(reported().length);
  const allSent = () =>
    waitFor(() => !hermes.home.read("plugin-data/usage-ledger/outbox.json"), "an empty outbox");
  const warnings = () =>
    hermes.telegram
      .dm()
      .botMessages.map(({ text }) => text)
      .filter((text) => text.includes("by estimate"));

  it("shows the tokens that the provider served, in chat, JSON and CSV", async () => {
    let attempts = 0;
    const answer = {
      text: "Counted.",
      usage: { promptTokens: 5000, cachedTokens: 3000, completionTokens: 40 },
    };
    hermes.model.when("Count this", callTool("terminal", { command: "echo hello" }), () =>
      attempts++ === 0 ? { error: { status: 429 } } : answer,
    );
    const chat = hermes.telegram.dm();
    await chat.ask("Count this", "Counted.");
    await hermes.model.waitForRequest(({ kind, usage }) => kind === "title" && !!usage);
    await allRecorded();

    const served = (pick: (usage: ReturnType<typeof reported>[number]) => number) =>
      reported().reduce((total, usage) => total + pick(usage), 0);
    const output = served((usage) => usage.completionTokens);
    const input = served((usage) => usage.promptTokens - usage.cachedTokens);
    const expected = [3, input, output, 3000, 0, output / 100, 0];
    const totalIn = (text: string, separator: RegExp) =>
      /^total.*/m
        .exec(text)?.[0]
        .split(separator)
        .slice(1)
        .map((cell) => Number(cell.replace(/[$,+]/g, "")));

    const { text } = await chat.ask("/spend tasks wide", /Model spend/);
    expect(totalIn(text, / +/)).toEqual(expected);
    expect(text).toContain("title_generation");
    expect(text.includes("Recording only in part")).toBe(!reportsSideCalls);
    const csv = await hermes.home.cli(["run", "/spend", "--csv"]);
    expect(totalIn(csv.stdout, /,/)).toEqual(expected);
    const json = await hermes.home.cli(["run", "/spend", "--json"]);
    expect(Object.values(JSON.parse(json.stdout).total).slice(1)).toEqual(expected);
  });

  it("warns once at each mark, across a restart and a second Hermes process", async () => {
    hermes.model.when("Spend a lot", { text: "Spent.", usage: { completionTokens: 8000 } });
    hermes.model.when("Spend the rest", { text: "Spent.", usage: { completionTokens: 2000 } });
    const chat = hermes.telegram.dm();
    await chat.ask("Spend a lot", /80% of your daily budget/);
    await chat.waitForMessage("Spent.");
    await allSent();
    await hermes.gateway.stop();
    expect((await hermes.run(["chat", "-Q", "-q", "Spend the rest"])).output).toContain("Spent.");
    // Node can outlive so short a run.
    await waitFor(() => hermes.home.read("plugin-data/usage-ledger/outbox.json"), "the warning");
    await hermes.gateway.start();
    await chat.ask("Spend the rest", "Spent.");
    await waitFor(() => warnings().length >= 2, "the second warning");
    // The command queues behind every call's budget check.
    expect((await chat.ask("/spend", /Model spend/)).text).toMatch(/Today's budget: \$12\d\./);
    await allSent();
    expect(warnings()).toEqual([
      expect.stringMatching(/^80% of your daily budget is used.*never block/),
      expect.stringMatching(/^Your daily budget is used up: \$10\d\./),
    ]);
  });
});
