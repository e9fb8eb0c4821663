import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import {
  addFromSource,
  buildsForSlowSuite,
  callTool,
  useHermes,
  users,
  waitFor,
} from "./support/index.ts";

const ROWS = "plugin-data/usage-ledger/usage.jsonl";
const ASKER = `import { definePlugin } from "@hermes/plugin-sdk";
const run = (input, ctx) => ctx.model.text({ instructions: "Answer", input });
const commands = { asker: { description: "Asks the model", run } };
export default definePlugin({ name: "asker", description: "Asks", needs: ["model"], commands });`;

describe.each(buildsForSlowSuite())("the whole bill on Hermes $version", (build) => {
  const hermes = useHermes(build, {
    plugins: ["usage-ledger"],
    // The first gateway runs without the plugin, and writes the history.
    async prepare({ home, model }) {
      await addFromSource(hermes, home, { asker: ASKER });
      model.pricing = { prompt: "0.000002", completion: "0.00001" };
      home.configure({ plugins: { enabled: ["asker"] }, agent: { max_turns: 3 } });
    },
  });
  const reportsSideCalls = build.has("post_auxiliary_call");
  const spend = async (words = "") =>
    JSON.parse((await hermes.home.cli(["run", `/spend all ${words}`, "--json"])).stdout);
  const rowWith = (test: (row: Record<string, unknown>) => boolean) =>
    waitFor(() => hermes.home.rows(ROWS).find(test), "the row");
  const served = () => {
    const usages = hermes.model.requests.flatMap(({ usage }) => usage ?? []);
    const total = (pick: (usage: (typeof usages)[number]) => number) =>
      usages.reduce((sum, usage) => sum + pick(usage), 0);
    return {
      calls: usages.length,
      input: total((usage) => usage.promptTokens - usage.cachedTokens),
      output: total((usage) => usage.completionTokens),
      "cache read": total((usage) => usage.cachedTokens),
    };
  };

  it("imports what came before it, and counts a continued session once", async () => {
    const usage = { promptTokens: 5000, cachedTokens: 3000, completionTokens: 40 };
    hermes.model.when("Earlier", callTool("terminal", { command: "echo hi" }), {
      text: "Noted.",
      usage,
    });
    hermes.model.when("Later", { text: "Again.", usage });
    const chat = hermes.telegram.dm();
    await chat.ask("Earlier", "Noted.");
    await hermes.model.waitForRequest(({ kind, usage }) => kind === "title" && !!usage);
    await hermes.gateway.stop();
    expect(hermes.home.rows(ROWS)).toEqual([]);

    hermes.home.enable("usage-ledger");
    await hermes.gateway.start();
    await waitFor(() => hermes.home.read("plugin-data/usage-ledger/import.json"), "the import");
    expect((await spend()).total).toMatchObject(served());
    expect((await chat.ask("/spend all days", /Model spend/)).text).toContain("per session");

    await chat.ask("Later", "Again.");
    await rowWith((row) => !row.imported_calls && row.task === "main");
    const { rows } = await spend("users");
    expect(rows).toEqual([expect.objectContaining(served())]);
    expect(rows[0].user).toContain(users.owner.first_name);
  });

  it("prices a call as its provider reports it, else as Hermes does", async () => {
    const usage = { promptTokens: 100_000, completionTokens: 7 };
    hermes.model.when("Reported", { text: "Billed.", usage: { ...usage, cost: 0.123 } });
    await hermes.telegram.group({ id: -71 }).ask("Reported", "Billed.");
    const row = await rowWith(({ output_tokens }) => output_tokens === 7);
    expect(row).toMatchObject({ reported_usd: 0.123, host_usd: 0.20007 });
    expect(row?.undercount).toBe(
      reportsSideCalls ? undefined : "background reviews or plugins' own calls",
    );
    expect((await spend("providers")).rows).toMatchObject([{ provider: "custom", unpriced: 0 }]);
  });

  it("names a plugin's own call by its plugin, or says that such calls are left out", async () => {
    hermes.model.when("Aside", { text: "Answered.", usage: { completionTokens: 11 } });
    await hermes.telegram.dm().ask("/asker Aside", "Answered.");
    if (reportsSideCalls) await rowWith(({ plugin }) => plugin === "asker");
    const { rows, footer } = await spend("tasks");
    const own = rows.find(({ task }: { task: string }) => task === "asker");
    expect(own?.output).toBe(reportsSideCalls ? 11 : undefined);
    expect(/partial: .*plugins' own calls/.test(footer.join())).toBe(!reportsSideCalls);
  });

  it("marks the total as partial after the iteration limit", async () => {
    const again = (step: number) => callTool("terminal", { command: `echo ${step}` });
    hermes.model.when("Loop", again(1), again(2), again(3), { text: "Summed up." });
    await hermes.telegram.group({ id: -72 }).send("Loop");
    await rowWith(({ task }) => task === "uncounted");
    const { stdout } = await hermes.home.cli(["run", "/spend all"]);
    expect(stdout).toMatch(/partial: .*the summary after the iteration limit/);
  });

  it("imports on request from either command line, and only reads state.db", async () => {
    await hermes.gateway.stop();
    const database = () => readFileSync(join(hermes.home.path, "state.db"));
    await hermes.home.cli(["run", "/spend clear"]);
    const before = database();
    expect((await spend()).rows).toEqual([]);
    const first = await hermes.home.cli(["usage-ledger", "import"]);
    expect(first.stdout).toMatch(/^Imported \d+ calls from 3 sessions/);
    expect(database().equals(before)).toBe(true);
    expect((await hermes.run(["usage-ledger", "import"])).stdout).toContain("Nothing to import");
  });

  it("marks a turn that the Codex app server runs", async () => {
    const runtime = { provider: "custom", api_mode: "codex_app_server" };
    hermes.home.configure({ model: runtime });
    // No `codex` program is on this path, so the turn fails once it has been handed over.
    const env = { PATH: hermes.scratch.root, HERMES_PLUGINS_NODE: process.execPath };
    await hermes.run(["chat", "-q", "Hello"], { env });
    const row = await rowWith(({ task, platform }) => task === "uncounted" && platform === "cli");
    expect(row?.undercount).toContain("Codex app server");
  });
});
