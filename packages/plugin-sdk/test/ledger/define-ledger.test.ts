import { describe, expect, it } from "vitest";
import * as z from "zod";
import interimLedger from "../../../../docs/examples/interim-ledger/src/index.ts";
import { definePlugin } from "../../src/index.ts";
import {
  combine,
  count,
  counted,
  createLedger,
  defineLedger,
  field,
  ledgerOf,
  singular,
  sum,
  withLedger,
} from "../../src/ledger/index.ts";
import editLedger from "./examples/edit-ledger.ts";
import waitLedger from "./examples/wait-ledger.ts";
import { hostFor, storedRows, tableIn } from "./python-parity.ts";
import { declaration, line, NOW, plugin, setUp } from "./support.ts";

describe("the examples", () => {
  it("count mid-turn messages", async () => {
    const host = hostFor(interimLedger);
    for (const [turn_id, text] of [
      ["1", "a"],
      ["1", "abc"],
      ["", "😀😀"],
      ["", "abc"],
    ]) {
      await host.emit("on_interim_message", { session_id: "s", turn_id, text, model: "m" });
    }
    expect(tableIn(await host.command("/interim-log"))[1]).toEqual([
      "m",
      "4",
      "3",
      "1.3",
      "2",
      "0s ago",
    ]);
    expect(tableIn(await host.command("/interim-log recent"))[1]).toEqual([
      "0s ago",
      "m",
      "unknown",
      "0",
      "3",
      "no",
    ]);
  });

  it("time waits on the monotonic clock, and order by total wait", async () => {
    const host = hostFor(waitLedger);
    await host.emit(
      "on_human_input_request",
      { request_id: "1" },
      { at: host.now + 9999, monotonic: 5 },
    );
    await host.emit(
      "on_human_input_resolved",
      { request_id: "1", kind: "sudo", outcome: "provided" },
      { monotonic: 70 },
    );
    for (const request_id of ["1", "2"])
      await host.emit("on_human_input_resolved", { request_id, kind: "clarify" });
    expect(tableIn(await host.command("/waits")).slice(1)).toEqual([
      ["sudo", "1", "1", "1m05s", "1m05s", "1m05s"],
      ["clarify", "2", "0", "-", "-", "-"],
      ["total", "3", "1", "1m05s", "1m05s", "1m05s"],
    ]);
  });

  it("let a later attempt revise a turn, and weigh labels", async () => {
    const host = hostFor(editLedger);
    for (const [attempt, ...changed_paths] of [
      [0, "a.md"],
      [0, "a.ts"],
      [1, "a.py", "b.py", "c.py", "d.md"],
    ]) {
      await host.emit("pre_verify", { session_id: "s", model: "m", attempt, changed_paths });
    }
    expect(tableIn(await host.command("/edit-log"))[1]).toEqual(["m", "2", "5", "2.5", ".py"]);
    expect(tableIn(await host.command("/edit-log types"))).toEqual([
      ["type", "files", "turns"],
      [".py", "3", "1"],
      [".md", "2", "2"],
    ]);
  });
});

it("embeds in a plugin with its own settings, and prepares each report", async () => {
  const dollars = { unit: "usd", text: (value) => `$${value}` };
  const ledger = createLedger({
    ...declaration,
    row: { ...declaration.row, cost: field.computed(null) },
    summary: {
      cost: combine(
        [sum("cost"), count((row) => row.cost === null)],
        (value, unpriced) => ({ value, text: `$${value}${unpriced ? "+" : ""}` }),
        dollars,
      ),
    },
    async prepare(ctx) {
      const seen = new Set();
      return {
        each(row) {
          row.cost = ctx.settings.prices[row.model] ?? null;
          return !seen.has(row.retry_count) && !!seen.add(row.retry_count);
        },
        footer: () => [`${seen.size} calls.`],
      };
    },
  });
  const spend = withLedger(
    definePlugin({
      name: "spend",
      description: "Prices calls",
      settings: z.object({ prices: z.record(z.string(), z.number()).default({}) }),
      stop: (ctx) => ledger.append(ctx, { model: "late" }),
    }),
    ledger,
  );
  const host = hostFor(spend, { settings: { spend: { prices: { a: 2 }, history_mb: 1 } } });
  const ctx = host.dispatcher.context("spend");
  expect(ctx.settings).toEqual({ prices: { a: 2 }, history_mb: 1 });
  for (const [model, retry_count] of [
    ["a", 1],
    ["a", 1],
    ["b", 2],
  ])
    ledger.append(ctx, { model, retry_count });
  expect(await host.command("/calls")).toBe(
    "Calls, last 24 hours:\n\nmodel  cost\na        $2\nb       $0+\ntotal   $2+\n\n2 calls.",
  );
  await host.restart();
  expect(storedRows(host, spend).at(-1)).toEqual({
    ts: host.now,
    session_id: "",
    model: "late",
    retry_count: 0,
  });
});

it("answers several queries about any plugin's ledger at once", async () => {
  const { host } = setUp(line(NOW - 90_000, "old") + line(NOW, "new"));
  const before = { label: "the day before", from: NOW - 2 * 86_400, to: NOW - 86_400 };
  const ctx = host.dispatcher.context(plugin.name);
  const reports = await ledgerOf(plugin).queryAll(ctx, [
    { total: true },
    { window: before, group: "hours" },
  ]);
  expect(
    reports.map(({ rows, total }) => [rows.map(([label]) => label.value), total?.[1].value]),
  ).toEqual([
    [["new"], 1],
    [["2026-06-09 11:00"], undefined],
  ]);
  await expect(plugin.ledger.query(ctx, { group: "moons" })).rejects.toMatchObject({
    code: "usage",
  });
  await expect(plugin.ledger.query(ctx, {}, { signal: AbortSignal.abort() })).rejects.toMatchObject(
    { name: "AbortError" },
  );
  expect(ledgerOf(definePlugin({ name: "plain", description: "No ledger" }))).toBeUndefined();
});

it("discloses the history that it keeps", () => {
  expect(plugin.privacy.stores.join(" ")).toMatch(
    /session_id, model, retry_count.*50 MB compressed \(history_mb\)/,
  );
});

it("names a failing row function in its report", async () => {
  const row = () => {
    throw new Error("no such model");
  };
  const host = hostFor(
    defineLedger({
      ...declaration,
      name: "broken",
      description: "Fails",
      record: { pre_command: { reads: [], row } },
    }),
  );
  await host.emit("pre_command", {});
  expect(await host.command("/calls")).toContain("Last failure, in pre_command: no such model.");
});

it("refuses a second ledger, and an unknown key in one that stands alone", () => {
  const second = createLedger({ ...declaration, command: "more", file: "more.jsonl" });
  expect(() => withLedger(plugin, second)).toThrow("call-ledger has a ledger already");
  expect(() => createLedger({ ...declaration, foter: "" })).toThrow("did you mean footer?");
});

it("makes singulars and plurals", () => {
  const words = ["causes", "statuses", "replies", "aliases", "emojis", "caches", "media"];
  expect(words.map(singular).join()).toBe("cause,status,reply,alias,emoji,cache,media");
  const nouns = ["reply", "search", "day", "reaction change"].map((noun) => counted(2, noun));
  expect(nouns.join()).toBe("2 replies,2 searches,2 days,2 reaction changes");
  expect(counted(1, "reply")).toBe("1 reply");
});

describe("clear", () => {
  const ledger = createLedger(declaration);
  const { run } = ledger.slashCommand();
  const commands = { calls: { description: "Wrapped", run: (args, ctx) => run(args, ctx) } };
  const wrapper = withLedger(
    definePlugin({ name: "wrapper", description: "Wraps", commands }),
    ledger,
  );

  it.each([
    [plugin, "clear"],
    [plugin, " CLEAR clear"],
    [wrapper, "Clear"],
  ])("is an owner's action: %#", async (each, args) => {
    const host = hostFor(each, { owners: ["1"] });
    each.ledger.append(host.dispatcher.context(each.name), { model: "a" });
    const send = (user_id, words) =>
      host.dispatcher.command(`/calls ${words}`, { origin: { platform: "telegram", user_id } });
    expect(await send("2", args)).toEqual({
      status: "failed",
      parts: [expect.stringMatching(/owner/)],
    });
    expect((await send("2", "")).parts[0]).toMatch(/^a +1 /m);
    expect((await send("1", args)).parts[0]).toContain("deleted 1 ");
  });
});

const metric = { of: count(), meaning: "Calls" };

it.each([
  [{ file: "../rows.jsonl" }, "name its file like"],
  [{ command: "My_Log" }, "lower-case"],
  [{ row: { ts: field.count() } }, "every row has ts"],
  [{ row: { model: z.string() } }, "make row.model with field"],
  [{ groups: {} }, "at least one grouping"],
  [{ groups: { days: "model" } }, '"days" is taken'],
  [{ groups: { models: "modle" } }, 'names "modle"'],
  [{ summary: { model: count() } }, "two columns"],
  [{ sumary: {} }, /"sumary".*did you mean summary\?/],
  [{ recrod: {} }, "did you mean record?"],
  [{ groups: { models: { by: "model", headng: "m" } } }, "did you mean heading?"],
  [{ metrics: { calls: count() } }, "write metrics.calls as"],
  [{ metrics: { calls: { ...metric, role: "eror" } } }, /role names "eror"/],
  [{ metrics: { "all calls": metric } }, "snake_case"],
  [{ metrics: { calls: metric }, headline: ["cals"] }, "did you mean calls?"],
  [{ metrics: { calls: metric }, summary: ["cals"] }, "did you mean calls?"],
  [{ formerNames: { modle: ["name"] } }, "did you mean model?"],
  [{ formerNames: { model: "name" } }, "must list names"],
  [{ summary: { calls: 1 } }, "must be a measure"],
  [{ record: { pre_command: () => ({}) } }, "a reads list and a row function"],
])("refuses a faulty declaration: %#", (change, message) => {
  const record = { pre_command: { reads: [], row: () => ({}) } };
  expect(() =>
    defineLedger({ ...declaration, name: "faulty", description: "Is faulty", record, ...change }),
  ).toThrow(message);
});
