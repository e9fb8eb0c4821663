import { expect, it, onTestFinished } from "vitest";
import { type Context, definePlugin, type Origin } from "../../src/index.ts";
import { count, defineLedger, field, queryLedgerTool } from "../../src/ledger/index.ts";
import { createFakeHost } from "../../src/testing/index.ts";
import { plugin as calls } from "./support.ts";

const [owner, guest] = ["1", "2"].map((user_id) => ({ platform: "telegram", user_id }));

const visits = defineLedger({
  name: "visit-ledger",
  description: "Visits",
  command: "visits",
  file: "visits.jsonl",
  title: "Visits",
  row: { model: field.text(20), user: field.user() },
  record: {
    api_request_error: { reads: ["model"], row: (event, ctx) => ({ ...event, user: ctx.origin }) },
  },
  whose: "user",
  groups: { models: "model", users: { by: "user", ownerOnly: true } },
  metrics: { visits: { of: count(), meaning: "Visits" } },
  recent: ["model"],
});

const reader = definePlugin({
  name: "reader",
  description: "Reads",
  needs: ["ledgers"],
  tools: { query_ledger: queryLedgerTool },
});

async function setUp(other = calls) {
  const host = createFakeHost({ plugins: [reader, visits, other], owners: ["1"] });
  onTestFinished(() => host.close());
  await host.emit("api_request_error", { model: "owners-model" }, { origin: owner });
  await host.emit("api_request_error", { model: "guests-model" }, { origin: guest });
  return {
    host,
    ledgersOf: (origin?: Origin) =>
      (
        host.dispatcher.context("reader", { origin, unprompted: !origin }) as Context<{
          needs: "ledgers";
        }>
      ).ledgers,
    tool: (args: object, origin = owner) => host.tool("query_ledger", args, { origin }),
  };
}

it("lists the ledgers with their metrics, declared or derived", async () => {
  const { ledgersOf } = await setUp();
  expect(await ledgersOf(owner).list()).toMatchObject([
    { name: "call-ledger", command: "calls", metrics: [{ key: "calls" }, { key: "retries" }] },
    { name: "visit-ledger", title: "Visits", groups: ["models", "users"] },
  ]);
  expect((await ledgersOf(guest).list())[1]?.groups).toEqual(["models"]);
});

it("answers words as the command does, with the data", async () => {
  const { host, ledgersOf } = await setUp();
  const { text, report } = await ledgersOf(owner).ask("visit-ledger", "7d models");
  expect(text).toBe(await host.command("/visits 7d models", { origin: owner }));
  expect(report?.rowCount).toBe(2);
});

it("limits a guest in every kind of query, and not an unprompted call", async () => {
  const { host, ledgersOf } = await setUp();
  const ledgers = ledgersOf(guest);
  expect((await ledgers.query("visits", { metrics: ["visits"] })).rowCount).toBe(1);
  const seen: unknown[] = [];
  await ledgers.scan("visits", { label: "all" }, (row) => seen.push(row.model));
  expect(seen).toEqual(["guests-model"]);
  await expect(ledgers.query("visits", { group: "users" })).rejects.toThrow("Only an owner");
  await expect(ledgers.ask("visits", "users")).rejects.toThrow("Only an owner");
  const data = (await ledgers.open()).ledgers[1]?.data;
  const ownersContext = host.dispatcher.context("visit-ledger", { unprompted: true });
  expect((await data?.query(ownersContext, {}, { everyone: true }))?.rowCount).toBe(1);
  expect((await ledgersOf().query("visits")).rowCount).toBe(2);
});

it("keeps from a guest a ledger whose command is an owner's", async () => {
  const commands = { calls: { ...calls.commands.calls, ownerOnly: true } };
  const { ledgersOf, tool } = await setUp({ ...calls, commands });
  expect(await ledgersOf(guest).list()).toMatchObject([{ name: "visit-ledger" }]);
  expect(await tool({ ledger: "call-ledger" }, guest)).toContain("Only an owner");
  expect(await tool({ ledger: "call-ledger" })).toContain("guests-model");
});

it("never clears", async () => {
  const { host, ledgersOf, tool } = await setUp();
  expect(await tool({ ledger: "visit-ledger", query: "CLEAR" })).toContain("Nothing was deleted");
  const data = (await ledgersOf(owner).open()).ledgers[1]?.data;
  await expect(data?.clear(host.dispatcher.context("reader"))).rejects.toThrow("only be read");
  expect(await tool({ ledger: "visit-ledger", query: "help" })).not.toContain("clear");
  expect((await ledgersOf(owner).query("visits")).rowCount).toBe(2);
});

it("tells the model what exists, and counts no mistake of its as a failure", async () => {
  const { host, tool } = await setUp();
  expect(await tool({})).toMatch(/^call-ledger: Calls.*\nvisit-ledger: Visits.*models, users\.$/);
  expect(await tool({ ledger: "nope" })).toContain("Use one of call-ledger, visit-ledger.");
  expect(await tool({ ledger: "/visits", query: "colours" })).toContain("models, users, days");
  expect(await tool({ ledger: "visits", query: "session" })).toContain("Unknown word");
  expect(host.problems).toEqual([]);
});

it("gives the model at most 200 lines, and the whole total", async () => {
  const { host, tool } = await setUp();
  for (let index = 0; index < 250; index++)
    host.dispatcher.emit("api_request_error", { model: `m${index}` });
  const text = await tool({ ledger: "visits" });
  expect(text).toMatch(/^total +252\n\nThese are the first 200 of 252 lines/m);
  expect(text.split("\n")).toHaveLength(206);
});

it("groups across several groupings, of which a guest may use no owner's", async () => {
  const { host, ledgersOf } = await setUp();
  await host.emit("api_request_error", { model: "owners-model" }, { origin: guest });
  await host.emit("api_request_error", { model: "owners-model" }, { origin: owner });
  const lines = async (across: string[], origin = owner) => {
    const { rows } = await ledgersOf(origin).query("visits", { across });
    return rows.map(([first, count]) => [first?.labels, count?.value]);
  };
  const [ownersId, guestsId] = [owner, guest].map(field.user().write);

  expect(await lines(["models", "users"])).toEqual([
    [["owners-model", ownersId], 2],
    [["guests-model", guestsId], 1],
    [["owners-model", guestsId], 1],
  ]);
  expect(await lines([])).toEqual([[[], 4]]);
  await expect(lines(["models", "users"], guest)).rejects.toThrow(/owner/);
  await expect(lines(["colours"])).rejects.toThrow("cannot group by colours");
});

it("refuses a guest among strangers a ledger that records neither user nor session", async () => {
  const anonymous = defineLedger({
    name: "anonymous",
    description: "Calls",
    command: "anonymous",
    file: "anonymous.jsonl",
    title: "Calls",
    row: { model: field.text(20) },
    record: { api_request_error: { reads: ["model"], row: (event) => event } },
    groups: { models: "model" },
    metrics: { calls: { of: count(), meaning: "Calls" } },
    recent: ["model"],
  });
  const host = createFakeHost({ plugins: [anonymous], owners: ["1"], features: ["strangers"] });
  onTestFinished(() => host.close());
  await host.emit("api_request_error", { model: "owners-model" }, { origin: owner });

  expect(await host.command("/anonymous", { origin: owner })).toContain("owners-model");
  expect(await host.command("/anonymous", { origin: guest })).toMatch(/^Only an owner/);
  expect(host.problems).toEqual([]);
});
