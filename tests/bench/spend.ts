import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { openHermesUsage } from "@hermes/host-hermes";
import { createFakeHost, type FakeHost } from "@hermes/plugin-sdk/testing";
import usageLedger from "@hermes/usage-ledger";
import { Driver, memoryMb } from "./driver.ts";
import { homeFor } from "./homes.ts";
import { compare, duration, median, printFigure } from "./results.ts";
import { scrapes } from "./scrapes.ts";

const MILLION = 1_000_000;
const SESSIONS = 10_000;
const SESSIONS_SCRIPT = fileURLToPath(new URL("sessions.py", import.meta.url));
const ROWS_IN_SEGMENT = 6250;
const SPAN_SECONDS = 29 * 86_400;
const caps = [
  { usd: 1e5, per: "month" },
  { usd: 1e5, per: "day", each: "user" },
  { tokens: 1e12, per: "session" },
];
const call = { provider: "openai", model: "gpt-4o", usage: { input_tokens: 1000 } };

const idOf = (text: string): string => hash("sha1", text).slice(0, 12);
const hostIn = (home: string, settings: object = {}, services = {}): FakeHost =>
  createFakeHost({
    plugins: [usageLedger],
    home,
    services,
    now: Date.now() / 1000,
    settings: { "usage-ledger": { history_mb: 500, ...settings } },
  });

/** Calls at a quarter of a cent by 200 people, four to a turn and fifty to a session. */
function line(ts: number, index: number): string {
  const session = Math.floor(index / 50);
  const [user, user_name] = [idOf(`u${session % 200}`), `Person ${session % 200}`];
  return `${JSON.stringify({
    ...{ ts, call: idOf(`c${index}`), session: idOf(`s${session}`), platform: "telegram" },
    ...{ task: "main", provider: "openai", model: "gpt-4o", response_model: "", billing: "openai" },
    ...{ failed: false, has_usage: true, input_tokens: 1000, output_tokens: 0 },
    ...{ cache_read_tokens: 0, cache_write_tokens: 0, reasoning_tokens: 0 },
    ...{ turn: idOf(`t${index >> 2}`), user, user_name, chat: user, chat_name: user_name },
  })}\n`;
}

/** The last row of each segment goes through the ledger, which then rotates and compresses it. */
async function homeWithCalls(rows: number) {
  const hermes = await homeFor(`${rows} calls`, { plugins: ["usage-ledger"] });
  const folder = join(hermes.home.path, "plugin-data", "usage-ledger");
  mkdirSync(folder, { recursive: true });
  const host = hostIn(hermes.home.path);
  const timeOf = (index: number): number =>
    Math.floor(host.now - SPAN_SECONDS * (1 - index / rows));
  for (let index = 0; index < rows; ) {
    let text = "";
    while ((index + 1) % ROWS_IN_SEGMENT !== 0) text += line(timeOf(index), index++);
    appendFileSync(join(folder, "usage.jsonl"), text);
    await host.emit("post_api_request", call, { at: timeOf(index++) });
  }
  await host.close();
  return hermes;
}

/** Seconds to record a call, share its cost and decide on the next. */
async function step(host: FakeHost): Promise<number> {
  const origin = { platform: "telegram", user_id: "1", session_id: "s" };
  const startedMs = performance.now();
  host.dispatcher.emit("post_api_request", { ...call, session_id: "s" }, { origin });
  const verdict = await host.dispatcher.decide("llm_execution", { session_id: "s" }, { origin });
  const seconds = (performance.now() - startedMs) / 1000;
  if (verdict || host.problems.length > 0) throw new Error("The check did not pass cleanly.");
  return seconds;
}

/** The first start's import, with a capped call every 20 ms meanwhile. */
async function firstImport(): Promise<void> {
  const { build, env, home } = await homeFor("history", { plugins: [] });
  execFileSync(build.python, ["-B", SESSIONS_SCRIPT, String(SESSIONS)], { env });
  const [startedMs, startedCpu] = [performance.now(), process.cpuUsage()];
  const host = hostIn(home.path, { caps }, { usage: openHermesUsage(home.path) });
  const waits: number[] = [];
  while (!existsSync(join(host.dataDir("usage-ledger"), "import.json"))) {
    waits.push(await step(host));
    await sleep(20);
  }
  const seconds = (performance.now() - startedMs) / 1000;
  const { user, system } = process.cpuUsage(startedCpu);
  const { total } = JSON.parse(await host.command("/spend all", { format: "json" }));
  await host.close();
  if (total.calls !== 2 * SESSIONS + waits.length) throw new Error(`Found ${total.calls} calls.`);
  const cpu = duration((user + system) / 1e6);
  printFigure("Importing 10,000 sessions", `${duration(seconds)}, and ${cpu} of Node's CPU`);
  // The first also loads the price list.
  const later = waits.slice(1);
  printFigure(
    "A call's count and the next cap check, meanwhile",
    `at most ${duration(Math.max(...later))}, median ${duration(median(later))}, of ${later.length}`,
  );
}

export async function spend(): Promise<void> {
  await firstImport();
  const [few, many] = [await homeWithCalls(MILLION / 20), await homeWithCalls(MILLION)];
  await Driver.use(many, async (driver) => {
    const { seconds, reply } = await driver.do("command", {
      name: "spend",
      args: "users 30d wide",
    });
    if (!reply.includes("$2,500.00")) throw new Error(`Expected $2,500.00 in:\n${reply}`);
    const peak = memoryMb(driver.nodePids()[0], "VmHWM");
    const figure = `${peak.toFixed(0)} MB at its peak, ${duration(seconds)}`;
    printFigure("`/spend users 30d`, a million rows", figure);
  });
  await scrapes(many.home.path);
  const [small, large] = [few, many].map(({ home }) => hostIn(home.path, { caps }));
  // Each process reads the period's rows once.
  for (const host of [small, large]) await host.command("/spend caps");
  await compare("A call's count and the next cap check, a million rows against 50,000", {
    rounds: 200,
    ours: () => step(large).finally(() => large.dispatcher.idle()),
    against: () => step(small).finally(() => small.dispatcher.idle()),
  });
  await Promise.all([small.close(), large.close()]);
}
