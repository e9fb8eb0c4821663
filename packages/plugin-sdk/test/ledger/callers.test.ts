import { describe, expect, it } from "vitest";
import type { Origin } from "../../src/index.ts";
import { count, defineLedger, field, ratio, sum } from "../../src/ledger/index.ts";
import { hostFor } from "./python-parity.ts";

const person = (user_id: string): Origin => ({
  platform: "telegram",
  user_id,
  chat_id: user_id,
  session_key: `key-${user_id}`,
  session_id: `id-${user_id}`,
});
const [owner, alice, bob] = ["1", "2", "3"].map(person) as [Origin, Origin, Origin];

async function setUp(sessionBy: "session_id" | "session_key" = "session_id", hasWhose = true) {
  const plugin = defineLedger({
    name: "bill",
    description: "Bills",
    command: "bill",
    file: "bill.jsonl",
    title: "Bill",
    row: {
      session: field.hash(),
      name: field.text(20),
      skills: field.labels(20, 5),
      cents: field.count(),
      user: field.user(),
    },
    record: {
      api_request_error: {
        reads: ["model", "provider", "retry_count"],
        row: (event, ctx) => ({
          session: ctx.origin[sessionBy],
          name: event.model,
          skills: event.provider?.split(" "),
          cents: event.retry_count,
          user: ctx.origin,
        }),
      },
    },
    session: "session",
    ...(hasWhose && { whose: "user" }),
    groups: {
      skills: { by: "skills", shared: true },
      users: { by: "user", name: "name", ownerOnly: true },
    },
    summary: { calls: count(), cents: sum("cents"), each: ratio(sum("cents"), count()) },
    order: [sum("cents")],
    total: "always",
    recent: ["cents"],
  });
  const host = hostFor(plugin, { owners: ["1"] });
  const bill = (origin: Origin, model: string, retry_count: number, provider = "") =>
    host.emit("api_request_error", { model, provider, retry_count }, { origin });
  await bill(alice, "Alice", 10, "pdf web");
  await bill({ platform: "cron", session_id: "job" }, "", 100);
  await bill(bob, "Bob", 1000, "web");
  const json = async (args: string, origin: Origin) =>
    JSON.parse(await host.command(`/bill ${args}`, { origin, format: "json" }));
  const cents = async (args: string, origin: Origin) => (await json(args, origin)).total?.cents;
  return { plugin, host, bill, json, cents };
}

describe("whose rows", () => {
  it("shows a guest their own, and an owner or a terminal all", async () => {
    const { host, json, cents } = await setUp();
    expect(await cents("", alice)).toBe(10);
    expect(await cents("", owner)).toBe(1110);
    expect(await cents("", { platform: "cli" })).toBe(1110);
    expect((await json("recent", alice)).rows).toMatchObject([{ cents: 10 }]);
    expect(await host.command("/bill", { origin: alice })).toMatch(/^Bill \(yours only\), last/);
  });

  it("shows nothing to a caller without a user, or to the same id on another platform", async () => {
    const { cents } = await setUp();
    expect(await cents("", { platform: "webhook" })).toBeUndefined();
    expect(await cents("", { ...alice, platform: "discord" })).toBeUndefined();
  });

  it("limits a scan too, unless it is unprompted or asks for everyone", async () => {
    const { plugin, host } = await setUp();
    const rows = async (call: object, everyone = false) => {
      let seen = 0;
      const ctx = host.dispatcher.context("bill", call);
      await plugin.ledger.scan(ctx, { label: "all" }, () => seen++, { everyone });
      return seen;
    };
    expect(await rows({ origin: alice })).toBe(1);
    expect(await rows({ origin: alice }, true)).toBe(3);
    expect(await rows({ unprompted: true })).toBe(3);
  });

  it("shows everyone all of a ledger that does not say", async () => {
    expect(await (await setUp("session_id", false)).cents("", alice)).toBe(1110);
  });
});

describe.each(["session_id", "session_key"] as const)("session, hashed from %s", (by) => {
  it("is the caller's in a chat, and the latest in a terminal", async () => {
    const { cents } = await setUp(by, false);
    expect(await cents("session", alice)).toBe(10);
    expect(await cents("session", { ...alice, session_id: undefined })).toBe(10);
    expect(await cents("session", owner)).toBeUndefined();
    expect(await cents("session", { platform: "telegram" })).toBeUndefined();
    expect(await cents("session", { platform: "cli" })).toBe(1000);
  });
});

describe("groupings", () => {
  it("keeps an owner's from a guest", async () => {
    const { host } = await setUp();
    expect(await host.command("/bill users", { origin: alice })).toMatch(/^Only an owner/);
    expect(host.problems).toEqual([]);
  });

  it("shares a row among its labels, so that they add up", async () => {
    const { rows, total } = await (await setUp()).json("skills", owner);
    expect(rows).toEqual([
      { skill: "web", calls: 1.5, cents: 1005, each: 670 },
      { skill: "unknown", calls: 1, cents: 100, each: 100 },
      { skill: "pdf", calls: 0.5, cents: 5, each: 10 },
    ]);
    expect(total).toMatchObject({ calls: 3, cents: 1110 });
  });

  it("shows an id's newest name, and keeps namesakes apart", async () => {
    const { json, bill } = await setUp();
    const users = async () =>
      (await json("users", owner)).rows.map(({ user }: { user: string }) => user);
    await bill(alice, "Alicia", 1);
    expect(await users()).toEqual(["Bob", "unknown", "Alicia"]);
    await bill(alice, "Bob", 1);
    const namesake = expect.stringMatching(/^Bob \(\w{6}\)$/);
    expect(await users()).toEqual([namesake, "unknown", namesake]);
  });
});
