import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Dispatcher } from "@hermes/plugin-sdk/host";
import { postgresStore } from "@hermes/store-postgres";
import usageLedger from "@hermes/usage-ledger";
import { findPostgres, NO_POSTGRES, ScratchPostgres } from "../../tooling/postgres.ts";
import { Home } from "../hosts/support/home.ts";
import { succeeded } from "../hosts/support/process.ts";
import { duration, printFigure } from "./results.ts";

const SIZES = (process.env.BENCH_ROWS ?? "1000000,10000000").split(",").map(Number);
const BURST_ROWS = 50_000;
const CAPPED_CALLS = 1000;
const DAY_SECONDS = 86_400;
const ROWS_A_DAY = 20_000;
const FIRST_DAY = "2020-01-01";
const PRINT_PEAK = `--import=data:text/javascript,${encodeURIComponent(
  'process.on("exit", () => console.error(process.resourceUsage().maxRSS))',
)}`;
const origin = { platform: "web", user_id: "1", session_id: "s" };
const call = { provider: "openai", model: "gpt-4o", usage: { input_tokens: 1000 } };

const number = (value: number): string => value.toLocaleString("en");

/** Runs `work` on each instance at once, and gives the rows stored in a second. */
async function rowsASecond(
  server: ScratchPostgres,
  home: Home,
  { instances, rows, settings }: { instances: number; rows: number; settings?: object },
  work: (dispatcher: Dispatcher) => Promise<unknown>,
): Promise<string> {
  const stores = Array.from({ length: instances }, () =>
    postgresStore(server.url, { schema: "writes" }),
  );
  const dispatchers = stores.map(
    (store) => new Dispatcher({ name: "bench", home: home.path, store, log() {} }),
  );
  for (const dispatcher of dispatchers) {
    dispatcher.load(usageLedger, { settings });
    await dispatcher.command("/spend caps");
  }
  await stores[0].check();
  const startedMs = performance.now();
  await Promise.all(dispatchers.map((each) => work(each).then(() => each.idle())));
  const seconds = (performance.now() - startedMs) / 1000;
  const [stored] = await server.sql("select count(*) from writes.plugin_rows");
  if (Number(stored) !== instances * rows) throw new Error(`${stored} rows were stored.`);
  await Promise.all(dispatchers.map((each) => each.close()));
  await Promise.all(stores.map((each) => each.close()));
  await server.sql("drop schema writes cascade");
  return `${number(Number((Number(stored) / seconds).toPrecision(2)))} rows a second`;
}

async function writes(server: ScratchPostgres, home: Home): Promise<void> {
  const burst = await rowsASecond(server, home, { instances: 1, rows: BURST_ROWS }, async (one) => {
    for (let index = 1; index <= BURST_ROWS; index++) {
      one.emit("post_api_request", call, { origin });
      if (index % 500 === 0) await one.idle();
    }
  });
  printFigure("Recording calls that come 500 at a time", burst);
  const settings = { caps: [{ usd: 1e5, per: "day" }] };
  const plan = { instances: 3, rows: CAPPED_CALLS, settings };
  const capped = await rowsASecond(server, home, plan, async (each) => {
    for (let index = 0; index < CAPPED_CALLS; index++) {
      if (await each.decide("llm_execution", {}, { origin })) throw new Error("It was stopped.");
      each.emit("post_api_request", call, { origin });
    }
  });
  printFigure("Checking one cap and recording, call by call, on three instances", capped);
}

/** usage-ledger's rows, as calls by 200 people with fifty to a session. */
function fill(server: ScratchPostgres, from: number, to: number): Promise<unknown> {
  const row = JSON.stringify({
    ...{ ts: 0, call: "%2$s", session: "%3$s", platform: "telegram", task: "main" },
    ...{ provider: "openai", model: "gpt-4o", response_model: "", billing: "openai" },
    ...{ failed: false, has_usage: true, input_tokens: 1000, output_tokens: 0 },
    ...{ cache_read_tokens: 0, cache_write_tokens: 0, reasoning_tokens: 0 },
    ...{ turn: "%2$s", user: "%4$s", user_name: "Person %4$s" },
  }).replace('"ts":0', '"ts":%1$s');
  const id = (value: string): string => `to_hex(${2 ** 44} + ${value})`;
  return server.sql(`
    insert into hermes_plugins.plugin_rows (at, batch, batch_row, plugin, ledger, instance, data)
    select to_timestamp(ts), md5('')::uuid, n, 'usage-ledger', 'usage', 'web-' || n % 3,
      format('${row}', ts, ${id("n")}, ${id("n / 50")}, ${id("n / 50 % 200")})::json
    from (
      select n, ${Date.parse(FIRST_DAY) / 1000} + n * ${DAY_SECONDS}::bigint / ${ROWS_A_DAY} as ts
      from (select generate_series(${from}, ${to - 1}) as n) as numbers
    ) as times;
    analyze hermes_plugins.plugin_rows`);
}

async function report(server: ScratchPostgres, home: Home, line: string, calls: number) {
  const env = { HERMES_PLUGINS_STORE: server.url, NODE_OPTIONS: PRINT_PEAK };
  const startedMs = performance.now();
  const args = ["run", line, "--json", "--plugin", "usage-ledger"];
  const { stdout, stderr } = succeeded(await home.cli(args, { env, timeoutMs: 900_000 }), line);
  const seconds = (performance.now() - startedMs) / 1000;
  if (JSON.parse(stdout).total.calls !== calls) throw new Error(`Not ${calls} calls:\n${stdout}`);
  const peakMb = Number(stderr.trim().split("\n").at(-1)) / 1024;
  return `${duration(seconds)}, ${peakMb.toFixed(0)} MB at its peak`;
}

async function reports(server: ScratchPostgres, home: Home): Promise<void> {
  const store = postgresStore(server.url);
  await store.check().finally(() => store.close());
  // That makes the filling quick, and no reading faster.
  await server.sql("alter table hermes_plugins.plugin_rows set unlogged");
  await server.sql("insert into hermes_plugins.plugin_ledgers values ('usage-ledger', 'usage')");
  for (const [index, rows] of SIZES.entries()) {
    await fill(server, SIZES[index - 1] ?? 0, rows);
    const day = await report(server, home, `/spend ${FIRST_DAY} users`, ROWS_A_DAY);
    printFigure(`\`/spend\` for a day of ${number(ROWS_A_DAY)} rows, among ${number(rows)}`, day);
    const all = await report(server, home, "/spend all users", rows);
    printFigure(`\`/spend all users\`, ${number(rows)} rows`, all);
  }
  const [bytes] = await server.sql("select pg_total_relation_size('hermes_plugins.plugin_rows')");
  printFigure("A row with its indexes", `${Math.round(Number(bytes) / SIZES.at(-1))} bytes`);
}

export async function postgres(): Promise<void> {
  if (!findPostgres()) return console.error(`SKIPPED the part on PostgreSQL: ${NO_POSTGRES}`);
  const server = new ScratchPostgres();
  const home = new Home(mkdtempSync(join(tmpdir(), "bench-")));
  try {
    await server.create();
    printFigure("PostgreSQL", (await server.sql("show server_version")).join());
    await writes(server, home);
    await reports(server, home);
  } finally {
    await server.remove();
    rmSync(home.path, { recursive: true });
  }
}
