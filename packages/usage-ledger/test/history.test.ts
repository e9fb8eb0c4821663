import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { PastUsage } from "@hermes/plugin-sdk";
import type { FakeHost, FakeHostOptions } from "@hermes/plugin-sdk/testing";
import { expect, it, onTestFinished } from "vitest";
import { call, spend, start } from "./support.ts";

const NOW = Date.UTC(2026, 0, 15, 12) / 1000;
const LAST_WEEK = NOW - 7 * 86_400;

const past = (fields: Partial<PastUsage> = {}): PastUsage => ({
  session_id: "s1",
  platform: "telegram",
  task: "",
  is_main_loop: true,
  provider: "openai",
  base_url: "",
  model: "gpt-4o",
  first_at: LAST_WEEK,
  last_at: LAST_WEEK + 3600,
  calls: 3,
  input_tokens: 3000,
  output_tokens: 300,
  cache_read_tokens: 0,
  cache_write_tokens: 0,
  reasoning_tokens: 0,
  starter: { platform: "telegram", user_id: "7" },
  ...fields,
});

/** Hosts that share one home and one set of books. */
function scene(books: PastUsage[], settings: object = {}) {
  const home = mkdtempSync(join(tmpdir(), "usage-history-"));
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  const open = (options: Partial<FakeHostOptions> = {}): FakeHost =>
    start(settings, { home, services: { usage: { history: async () => books } }, ...options });
  /** Calls that were recorded before there was an import. */
  const recordEarlier = async (
    hook: "post_api_request" | "post_auxiliary_call",
    fields: object,
  ) => {
    const host = open({ services: {} });
    await host.emit(hook, call({ ended_at: LAST_WEEK + 3600, ...fields }));
    await host.close();
  };
  return {
    open,
    recordEarlier,
    file: (name: string) => join(home, "plugin-data/usage-ledger", name),
  };
}

const totalOf = async (host: FakeHost, window = "all") => (await spend(host, window)).total;

async function importIn(host: FakeHost, argv = ["import"]): Promise<string> {
  const lines: string[] = [];
  const print = (line: string) => void lines.push(line);
  const { signal } = new AbortController();
  const code = await host.dispatcher.cli("usage-ledger", argv, {
    print,
    printError: print,
    signal,
  });
  return `${lines.join("\n")} (${code})`;
}

const WHOLE = { calls: 3, input: 3000, output: 300, cost: 0.0105 };

it("imports on the first start, and adds nothing on a restart or a second import", async () => {
  const { open } = scene([past()]);
  expect(await totalOf(open())).toMatchObject(WHOLE);
  const later = open();
  expect(await importIn(later)).toContain("Nothing to import");
  expect(await totalOf(later)).toMatchObject(WHOLE);
  expect(await later.command("/spend all days")).toContain(
    "Imported rows (3 calls) are per session",
  );
});

it("imports only the rest of a session that was recorded in part", async () => {
  const { open, recordEarlier } = scene([past()]);
  await recordEarlier("post_api_request", {});
  expect(await totalOf(open())).toMatchObject(WHOLE);
});

it.each([
  [
    "a side call that the host books to another session",
    { aux_task: "vision", session_id: "" },
    { task: "vision", is_main_loop: false },
  ],
  [
    "a side call that the host names by its response",
    { aux_task: "vision", model: "alias" },
    { task: "vision", is_main_loop: false },
  ],
  ["an adviser that the host folds into the main loop", { aux_task: "moa_reference" }, {}],
  ["a background review", {}, { task: "background_review" }],
])("counts %s once", async (_, recorded, booked) => {
  const { open, recordEarlier } = scene([past(booked)]);
  await recordEarlier(
    "aux_task" in recorded ? "post_auxiliary_call" : "post_api_request",
    recorded,
  );
  expect(await totalOf(open())).toMatchObject({ calls: 3, input: 3000, output: 300 });
});

it("waits for the row of a call that the host has booked already", async () => {
  const { open, recordEarlier } = scene([past({ last_at: NOW })]);
  await recordEarlier("post_api_request", {});
  const host = open();
  await totalOf(host);
  await host.emit("post_api_request", call({ ended_at: NOW - 1 }));
  // This one is not in the books as they were read.
  await host.emit("post_api_request", call({ ended_at: NOW + 1 }));
  await host.advance(30);
  expect(await totalOf(host)).toMatchObject({ calls: 4, input: 4000 });
});

const many = Array.from({ length: 200 }, (_, index) => past({ session_id: `s${index}` }));

it("imports once when several hosts start together", async () => {
  const { open } = scene(many);
  const hosts = [open(), open(), open({ features: [] })];
  await Promise.all(hosts.map((host) => importIn(host)));
  for (const host of hosts) expect((await totalOf(host)).calls).toBe(600);
});

it("finishes an import that was cut off in the middle of a line", async () => {
  const { open, file } = scene(many);
  const killed = open();
  await totalOf(killed);
  await killed.close();
  writeFileSync(file("usage.jsonl"), readFileSync(file("usage.jsonl")).subarray(0, 20_000));
  rmSync(file("import.json"));
  expect(await totalOf(open())).toMatchObject({ calls: 600, input: 600_000 });
});

it("leaves cleared rows deleted until an import is asked for", async () => {
  const { open } = scene([past()]);
  await open().command("/spend clear");
  const later = open();
  expect((await spend(later, "all")).rows).toEqual([]);
  expect(await importIn(later)).toContain("Imported 3 calls from 1 session");
});

it("keeps an old session that is still in use out of today's sums", async () => {
  const host = scene([past({ last_at: NOW - 3600 })]).open();
  expect((await spend(host, "today")).rows).toEqual([]);
  expect(await totalOf(host, "2026-01")).toMatchObject(WHOLE);
});

it("prices a session by its average prompt, and by the host's estimate where no list has it", async () => {
  const { open } = scene([
    past({
      provider: "gemini",
      model: "gemini-2.5-pro",
      calls: 10,
      input_tokens: 1e6,
      output_tokens: 0,
    }),
    past({ session_id: "s2", provider: "custom", model: "rare", estimated_usd: 2 }),
  ]);
  expect(await totalOf(open())).toMatchObject({ cost: 3.25, unpriced: 0 });
});

it("tells the owner when the books cannot be read, and tries again at the next start", async () => {
  const { open } = scene([past()]);
  const history = () => Promise.reject(new Error("the database is locked"));
  const host = open({
    services: { usage: { history } },
    owners: ["7"],
    origin: { platform: "cli" },
  });
  await totalOf(host);
  await host.advance(60);
  expect(host.sent.map(({ text }) => text).join()).toMatch(/Earlier usage is missing.*locked/);
  expect(await totalOf(open())).toMatchObject(WHOLE);
});

it("lifts no cap by clear, and does not fill it twice by the import after that", async () => {
  const today = past({ first_at: NOW - 3600, last_at: NOW - 3000 });
  const host = scene([today], { caps: [{ tokens: 5000, per: "day" }] }).open();
  const used = async () => (await spend(host, "caps")).caps[0].use[0].used;
  expect(await used()).toBe(3300);
  await host.command("/spend clear");
  await importIn(host);
  expect(await used()).toBe(3300);
  await host.restart();
  expect(await used()).toBe(3300);
});

it("gives imported usage to its terminal and its starter's session, and to no skill", async () => {
  const starter = { platform: "cli" };
  const child = past({ starter, platform: "subagent", session_id: "child", root_session_id: "s1" });
  const host = scene([past({ starter, platform: "cli" }), child]).open();
  expect((await spend(host, "all users")).rows).toMatchObject([{ user: "(terminal)", calls: 6 }]);
  const session = expect.stringMatching(/^\(terminal\) \w{4}$/);
  expect((await spend(host, "all sessions")).rows).toMatchObject([{ session, calls: 6 }]);
  expect((await spend(host, "all skills")).rows).toMatchObject([{ skill: "unknown", calls: 6 }]);
});

it("keeps copying side calls from a host that only books them, but none that were cleared", async () => {
  const books = [past()];
  const settings = { caps: [{ tokens: 1e6, per: "day" }] };
  const { open, file } = scene(books, settings);
  const host = open({ hooks: ["post_api_request", "llm_execution"] });
  const book = (task: string, calls: number, first_at = host.now) => {
    const counts = { calls, input_tokens: 10 * calls, output_tokens: 0 };
    const entry = past({ task, is_main_loop: false, first_at, last_at: host.now, ...counts });
    books.splice(1, 1, entry);
  };
  expect(await totalOf(host)).toMatchObject(WHOLE);
  book("compression", 1);
  expect(await totalOf(host)).toMatchObject({ calls: 4, input: 3010 });

  await host.advance(3600);
  await host.emit("post_api_request", call());
  book("compression", 2, NOW);
  await host.advance(120);
  expect(readFileSync(file("caps.json"), "utf8")).toContain('"used":1120');
  expect(await importIn(host)).toContain("Nothing to import");
  expect(await totalOf(host)).toMatchObject({ calls: 6, input: 4020 });

  await host.command("/spend clear");
  await host.advance(1);
  book("compression", 3, NOW);
  expect((await spend(host, "all")).rows).toEqual([]);
  book("vision", 1);
  expect(await totalOf(host)).toMatchObject({ calls: 1, input: 10 });
});

it("copies side calls in a home that had no books at its first start", async () => {
  let books: PastUsage[] | undefined;
  const services = { usage: { history: async () => books } };
  const host = scene([]).open({ hooks: ["post_api_request"], services });
  await host.emit("post_api_request", call());
  books = [past({ task: "vision", is_main_loop: false, first_at: NOW + 1, last_at: NOW + 1 })];
  await host.advance(120);
  expect(await totalOf(host)).toMatchObject({ calls: 4, input: 4000 });
});

it("lets other work run while it imports", async () => {
  let read = 0;
  const starter = {
    get platform() {
      read++;
      return "cli";
    },
  };
  const books = Array.from({ length: 1000 }, (_, at) => past({ session_id: `s${at}`, starter }));
  const seen = new Set<number>();
  const look = () => {
    seen.add(read);
    next = setImmediate(look);
  };
  let next = setImmediate(look);
  onTestFinished(() => clearImmediate(next));
  expect(await totalOf(scene(books).open())).toMatchObject({ calls: 3000 });
  expect(seen.size).toBeGreaterThan(10);
});

it("refuses an unknown command", async () => {
  expect(await importIn(scene([]).open(), ["imprt"])).toMatch(/only command is import.*\(2\)$/s);
});

it.each([
  [true, "Digest"],
  [false, /^(?!Digest|unknown)/],
])("gives imported rows to their job, with names: %s", async (names, label) => {
  const starter = { platform: "cron", job_id: "a1", job_name: "Digest" };
  const { rows } = await spend(scene([past({ starter })], { names }).open(), "all jobs");
  expect(rows[0].job).toMatch(label);
});
