import { definePlugin } from "@hermes/plugin-sdk";
import { defineLedger, field, sum } from "@hermes/plugin-sdk/ledger";
import { describe, expect, it } from "vitest";
import { guest, open, Turn, troubledTurn } from "./support.ts";

const idOf = field.hash().write;
const chat = { format: "chat" } as const;
const json = async (host, line, origin?) =>
  JSON.parse(await host.command(line, { format: "json", ...(origin && { origin }) }));
const tableIn = (reply: string) => reply.split("```")[1]?.trim().split("\n") ?? [];

/** A stranger's ledger of costs, which shares nothing with ours but its declaration. */
const bills = (prepare?: () => never) =>
  defineLedger({
    name: "bills",
    description: "Costs",
    command: "bills",
    file: "bills.jsonl",
    title: "Bills",
    row: { exchange: field.hash() },
    record: {
      post_api_request: {
        reads: ["caller.root_turn_id"],
        row: ({ caller }) => ({ exchange: caller?.root_turn_id }),
      },
    },
    groups: { exchanges: { by: "exchange", dimension: "turn" } },
    metrics: {
      price: {
        of: sum(() => 0.01, { unit: "usd", text: (value) => `$${value.toFixed(2)}` }),
        meaning: "Dollars",
        role: "cost",
      },
    },
    recent: ["exchange"],
    prepare,
  });

describe("one turn", () => {
  it("is explained step by step, with the cost that another ledger declares", async () => {
    const host = open(bills());
    await troubledTurn(host);
    await host.restart();
    expect(await host.command("/turn", chat)).toMatchInlineSnapshot(`
      "Turn 8e260bd, 21s ago, took 21s and cost $0.03, with 1 failure.

      \`\`\`
        at  took  step
      0.0s  1.5s  model gpt-5-mini
      1.5s   12s  web_extract
       13s  0.2s  read_file: FAILED
       13s  1.0s  model gpt-5-mini
       14s  5.0s  terminal
       14s  4.0s  approval: approved
       19s  2.0s  model gpt-5-mini
      \`\`\`

      Time: tools 13s (61%), model 4.5s, waiting for approval 4.0s."
    `);
    expect(host.problems).toEqual([]);
  });

  it("is shown without a cost if no ledger has one, and says so if that ledger fails", async () => {
    const plain = open();
    await troubledTurn(plain);
    expect(await plain.command("/turn")).toMatch(/took 21s, with 1 failure/);
    const broken = open(
      bills(() => {
        throw new Error("no prices");
      }),
    );
    await troubledTurn(broken);
    expect(await broken.command("/turn")).toMatch(
      /web_extract[\s\S]*Costs are left out: no prices/,
    );
  });

  it("nests a subagent's steps, and lasts until a subagent that outlives the reply ends", async () => {
    const host = open();
    const turn = await new Turn(host, "parent").begin();
    await turn.model(1);
    const child = new Turn(host, "child", undefined, "parent");
    const link = { parent_turn_id: "parent", child_session_id: child.ids.session_id };
    await turn.emit("subagent_start", { ...link, child_role: "leaf" });
    await child.begin();
    await turn.model(1);
    await turn.end();
    await child.tool("web_search", 7);
    expect((await json(host, "/turn")).steps[1]).toMatchObject({
      status: "unfinished",
      seconds: 8,
    });
    await child.end();
    await host.advance(100);
    await turn.emit("subagent_stop", { ...link, child_status: "completed", duration_ms: 8000 });
    const { steps, spent, seconds, outcome } = await json(host, "/turn");
    expect(steps.map(({ kind, depth, start, status }) => [kind, depth, start, status])).toEqual([
      ["model", 0, 0, "ok"],
      ["subagent", 0, 1, "ok"],
      ["tool", 1, 2, "ok"],
      ["model", 0, 1, "ok"],
    ]);
    expect([seconds, outcome]).toEqual([9, "completed"]);
    expect(spent).toEqual({ model: 2, subagent: 7, tool: 0, approval: 0, other: 0 });
  });

  it("counts the time of tools that ran together once, and not a title that came late", async () => {
    const host = open();
    const turn = await new Turn(host, "turn").begin();
    await host.advance(1);
    await turn.tool("a", 5);
    await turn.tool("b", 0, { duration_ms: 5000 });
    await turn.end();
    await turn.model(9, { aux_task: "title", error_type: "Timeout" }, "post_auxiliary_call");
    const { seconds, spent, failures } = await json(host, "/turn");
    expect([seconds, spent.tool, spent.other, failures]).toEqual([6, 5, 1, 0]);
  });

  it("has failed when its last attempt did, though Hermes reports no end", async () => {
    const host = open();
    const turn = await new Turn(host, "turn").begin();
    const attempt = { api_request_id: "same", status_code: 429, reason: "rate_limit" };
    await turn.model(1, attempt, "api_request_error");
    await turn.model(4, { ...attempt, api_duration: 5 }, "api_request_error");
    expect(await host.command("/turn")).toMatchInlineSnapshot(`
      "Turn 9b47384, 5s ago, failed after 5.0s, with 2 failures.

        at  took  step
      0.0s  1.0s  model gpt-5-mini: FAILED
      1.0s  4.0s  model gpt-5-mini: FAILED

      Time: model 5.0s (100%).
      Causes: gpt-5-mini: 429 rate_limit."
    `);
  });

  it("is the caller's own, and never a background review or a turn that the host began", async () => {
    const host = open();
    await troubledTurn(host, "mine");
    await new Turn(host, "review").begin({ parent_session_id: "session" });
    await new Turn(host, "notice").begin({ user_input: { is_automatic: true } });
    await troubledTurn(host, "theirs", guest);
    await host.advance(40 * 86_400);
    expect((await json(host, "/turn")).id).toBe(idOf("mine"));
    expect((await json(host, "/turn", guest)).id).toBe(idOf("theirs"));
    expect((await json(host, "/turn", { platform: "cli" })).id).toBe(idOf("theirs"));
  });

  it("stays short on a phone, keeping what failed and what was slow", async () => {
    const host = open();
    const turn = await new Turn(host, "long").begin();
    for (let step = 0; step < 60; step++) await turn.tool("read_file", 0.5);
    await turn.tool("mcp_日本語のとても長い名前のツール_that_failed", 0.1, { status: "error" });
    await turn.tool("```\n@everyone", 4000);
    const reply = await host.command("/turn", chat);
    expect(tableIn(reply)).toHaveLength(17);
    expect(Math.max(...tableIn(reply).map((line) => line.length))).toBeLessThanOrEqual(40);
    expect(reply).toMatch(/…\S*: FAILED\n.*1h06m/);
    expect(reply).not.toContain("@everyone");
    expect(reply).toContain("wide also shows 46 other steps");
    expect(tableIn(await host.command("/turn wide", chat))).toHaveLength(63);
  });
});

describe("lists", () => {
  async function threeTurns(...others) {
    const host = open(...others);
    await troubledTurn(host, "old");
    await host.advance(3 * 86_400);
    const slow = await new Turn(host, "slow", guest).begin();
    await slow.model(95);
    await slow.end({ interrupted: true });
    const quick = await new Turn(host, "quick").begin();
    await quick.model(1);
    await quick.end();
    return host;
  }

  it("give the slowest and the failed turns of a window", async () => {
    const host = await threeTurns(bills());
    expect(await host.command("/turn slow 7d", chat)).toMatchInlineSnapshot(`
      "Slowest turns, last 7 days:

      \`\`\`
      turn     ago   took  slowest step
      5e0cf7b   1m  1m35s  model
      cba06b5   3d    21s  web_extract
      22c72aa   1s   1.0s  model
      \`\`\`

      /turn 5e0cf7b opens the first."
    `);
    expect(await host.command("/turn failed")).toMatchInlineSnapshot(`
      "Turns with a failure, last 7 days:

      turn     ago  took   cost  failures    outcome  platform  failed
      cba06b5   3d   21s  $0.03         1  completed  telegram  read_file

      /turn cba06b5 opens the first."
    `);
    expect(await host.command("/turn FAILED 24h")).toContain("none recorded");
    expect(await host.command("/turn slow 1")).toContain("1 of 3");
    expect(await host.command(`/turn ${idOf("slow").slice(0, 7)}`)).toContain("was stopped after");
  });

  it("keep a turn whole that ran past midnight", async () => {
    const host = open();
    await host.advance(12 * 3600 - 5);
    await troubledTurn(host);
    expect((await json(host, "/turn yesterday")).turns).toMatchObject([{ seconds: 21.75 }]);
    expect((await json(host, "/turn today")).turns).toEqual([]);
  });

  it("show a guest only their own turns, as does another plugin that asks for them", async () => {
    const reader = definePlugin({
      name: "reader",
      description: "Draws turns",
      needs: ["ledgers"],
      commands: {
        draw: {
          description: "Draws",
          run: async (id, { ledgers }) =>
            JSON.stringify((await (id ? ledgers.timeline(id) : ledgers.timelines())) ?? null),
        },
      },
    });
    const host = await threeTurns(reader, bills());
    const asGuest = (line: string) => host.command(line, { origin: guest });
    expect(await asGuest("/turn slow")).toMatch(/yours only/);
    expect(await asGuest(`/turn ${idOf("quick")}`)).toContain("There is no turn");
    expect(JSON.parse(await asGuest("/draw")).turns).toMatchObject([
      { id: idOf("slow"), cost: { value: 0.01 } },
    ]);
    expect(await asGuest(`/draw ${idOf("quick")}`)).toBe("null");
    expect(JSON.parse(await host.command(`/draw ${idOf("slow")}`)).steps).toHaveLength(1);
  });

  it("name a wrong word and show the help", async () => {
    expect(await open().command("/turn slwo", chat)).toMatch(
      /^Unknown option: slwo\n\n\/turn shows/,
    );
  });
});
