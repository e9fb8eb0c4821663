import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { buildsForSlowSuite, callTool, useHermes, users, waitFor } from "./support/index.ts";
import { zoneAtNoon } from "./support/ledgers.ts";

// Only output costs anything, a cent a token, so that a script can set a call's price.
const prices = [{ model: "mock-model", input: 0, output: 10_000 }];
const caps = ["user", "job"].map((each) => ({ usd: 1, per: "day", each }));
const withSettings = (settings: object) => ({
  plugins: { entries: { "usage-ledger": { settings } } },
});
const cents = (completionTokens: number, reply: object) => ({
  ...reply,
  usage: { completionTokens },
});
const skill = "---\nname: recipes\ndescription: Cooking\n---\nUse butter.\n";

describe.each(buildsForSlowSuite())("usage-ledger's caps on Hermes $version", (build) => {
  const hermes = useHermes(build, {
    plugins: ["usage-ledger"],
    env: { TZ: zoneAtNoon() },
    files: { "skills/recipes/SKILL.md": skill },
    config: withSettings({ prices, caps }),
    async prepare({ home, model }) {
      const titleOf = (system: string) =>
        system.includes("JSON") ? { json: { title: "Chat" } } : { text: "Chat" };
      model.on("title", ({ system }) => cents(1, titleOf(system)));
      model.when("Long ago", cents(7, { text: "History." }));
      const { enabled } = home.config().plugins as { enabled: string[] };
      // So short a run ends before Hermes has booked its title.
      const titles = (enabled: boolean) => ({ auxiliary: { title_generation: { enabled } } });
      home.configure({ plugins: { enabled: [] }, ...titles(false) });
      expect((await hermes.run(["chat", "-Q", "-q", "Long ago"])).output).toContain("History.");
      home.configure({ plugins: { enabled }, ...titles(true) });
    },
  });
  let steps = 0;
  const loop = () => cents(40, callTool("terminal", { command: `echo ${steps++}` }));
  const callsFor = (text: string) =>
    hermes.model.requests.filter(
      ({ kind, userText }) => kind === "turn" && userText.includes(text),
    );
  const toOwner = (pattern: RegExp) =>
    hermes.telegram.dm().botMessages.filter(({ text }) => pattern.test(text));
  const spend = async (args: string) =>
    JSON.parse((await hermes.home.cli(["run", `/spend ${args}`, "--json"])).stdout);

  it("stops a guest's subagent after three calls, while the owner's chat goes on", async () => {
    hermes.model.when("Go round", loop);
    const delegate = callTool("delegate_task", { goal: "Go round" });
    hermes.model.when("Pass it on", cents(1, delegate), cents(1, { text: "Passed." }));
    const guest = hermes.telegram.dm(users.friend);
    await guest.ask("Pass it on", /cap of \$1\.00 a day for each user is reached\. It resets on/);
    expect(callsFor("Go round")).toHaveLength(3);
    await waitFor(() => toOwner(/has stopped the user/).length > 0, "the owner to be told");
    expect(toOwner(/has stopped the user/)[0]?.text).toContain(users.friend.first_name);

    hermes.model.when(
      "Cook",
      cents(2, callTool("skill_view", { name: "recipes" })),
      cents(3, { text: "Cooked." }),
    );
    await hermes.telegram.dm().ask("Cook", "Cooked.");
    await guest.ask("/spend allow 5", /Only an owner/);
    await hermes.telegram.dm().ask("/spend allow 5", /Added \$5\.00 today/);
    hermes.model.when("Again", cents(1, { text: "Back." }));
    await guest.ask("Again", "Back.");
  });

  it("stops a cron job after three calls, and its next run, in another process, in silence", async () => {
    hermes.model.when("Work all night", loop);
    await hermes.gateway.stop();
    const job = ["every 1h", "Work all night", "--name", "Nightly", "--deliver", "telegram"];
    expect((await hermes.run(["cron", "create", ...job])).output).toContain("Nightly");
    const jobs = () => JSON.parse(hermes.home.read("cron/jobs.json"));
    const makeDue = () => {
      const next_run_at = new Date(Date.now() - 1000).toISOString();
      hermes.home.write(
        "cron/jobs.json",
        JSON.stringify({ jobs: [{ ...jobs().jobs[0], next_run_at }] }),
      );
    };
    for (const run of [1, 2]) {
      makeDue();
      await (run === 1 ? hermes.gateway.start() : hermes.gateway.restart());
      await waitFor(() => jobs().jobs[0].repeat.completed === run, `run ${run} to end`, 90_000);
      await waitFor(() => toOwner(/has stopped the job/).length > 0, "the owner to be told");
      await waitFor(() => !hermes.home.read("plugin-data/usage-ledger/outbox.json"), "the outbox");
    }
    expect(callsFor("Work all night")).toHaveLength(3);
    expect(toOwner(/for each job is reached/)).toHaveLength(1);
    expect(toOwner(/has stopped the job/).map(({ text }) => text)).toEqual([
      expect.stringMatching(/Nightly: \$1\.20 of \$1\.00.*Top spenders today/s),
    ]);
  }, 300_000);

  it("adds up, in every grouping, to what the provider served", async () => {
    let attempts = 0;
    hermes.model.on("turn", ({ messages }) => {
      if (!messages.some(({ text }) => text.includes("Ramble"))) return undefined;
      const isFirst = attempts++ === 0;
      return cents(4, isFirst ? { text: "On and", finishReason: "length" } : { text: " done." });
    });
    await hermes.telegram.dm().ask("Ramble", /done\./);
    const served = () => hermes.model.requests.flatMap(({ usage }) => usage ?? []);
    const totals = () => ({
      calls: served().length,
      input: served().reduce((sum, usage) => sum + usage.promptTokens, 0),
      cost: served().reduce((sum, usage) => sum + usage.completionTokens, 0) / 100,
    });
    await vi.waitFor(
      async () => expect((await spend("all")).total).toMatchObject(totals()),
      40_000,
    );
    expect(hermes.model.requests.map(({ kind }) => kind)).toContain("title");
    const costs: Record<string, Record<string, number>> = {};
    for (const group of ["jobs", "users", "chats", "skills", "sessions", "tasks", "profiles"]) {
      const rows: { cost: number }[] = (await spend(`all ${group}`)).rows;
      expect(rows.reduce((sum, { cost }) => sum + cost, 0)).toBeCloseTo(totals().cost, 6);
      costs[group] = Object.fromEntries(rows.map((row) => [Object.values(row)[0], row.cost]));
    }
    expect(costs.jobs?.Nightly).toBeGreaterThanOrEqual(1.2);
    expect(costs.users?.[users.friend.first_name]).toBeGreaterThanOrEqual(1.22);
    expect(costs.skills?.recipes).toBeGreaterThanOrEqual(0.05);
    const { text } = await hermes.telegram.dm(users.friend).ask("/spend all users", /Model spend/);
    expect(text).toContain(users.friend.first_name);
    expect(text).not.toMatch(new RegExp(`${users.owner.first_name}|jobs`));
  }, 120_000);

  it("shows an owner another profile at that profile's prices", async () => {
    const row = { ts: Date.now() / 1000, model: "own", has_usage: true, input_tokens: 1e6 };
    const settings = { prices: [{ model: "own", input: 77, output: 0 }] };
    hermes.home.write("profiles/work/config.yaml", JSON.stringify(withSettings(settings)));
    const file = "profiles/work/plugin-data/usage-ledger/usage.jsonl";
    hermes.home.write(file, `${JSON.stringify(row)}\n`);
    const { text } = await hermes.telegram.dm().ask("/spend profiles", /Model spend/);
    expect(text).toMatch(/work +\$77\.00.*default +\$2\..*total +\$79\./s);
    expect((await spend("profiles")).rows[0]).toMatchObject({ profile: "work", cost: 77 });
  });

  it("makes no call under caps_fail_closed while Node is down", async () => {
    hermes.home.configure(withSettings({ caps_fail_closed: true }));
    const env = { HERMES_PLUGINS_NODE: join(hermes.scratch.root, "no-node") };
    const { output } = await hermes.run(["chat", "-Q", "-q", "Unchecked"], { env });
    expect(output).toContain("caps cannot be checked");
    expect(callsFor("Unchecked")).toEqual([]);
  });
});
