import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import usageLedger from "@hermes/usage-ledger";
import { expect, it } from "vitest";
import { type CliHome, useFolders } from "../cli/support.ts";
import { repository, succeeded } from "../hosts/support/process.ts";
import {
  CLOCK,
  call,
  DAY,
  NOW,
  plugins,
  SAMPLE_PLUGINS,
  setPrices,
  stream,
  writeClockChange,
  writeRows,
  writeSample,
} from "./sample.ts";

const folder = useFolders();
const USAGE = plugins("usage-ledger");

async function report(home: CliHome, args: string[], env = {}): Promise<string> {
  return succeeded(await home.cli(["report", ...CLOCK, ...args], { env }), "report").stdout;
}
const json = async (home: CliHome, args: string[]) =>
  JSON.parse(await report(home, ["--json", ...args]));
const embedded = (html: string) => JSON.parse(/id="data">(.*?)<\/script>/.exec(html)?.[1] ?? "");
const times = (count: number, make: (at: number) => object) =>
  Array.from({ length: count }, (_, at) => make(at));

it("prints the screen that the manual shows, and fits a narrow terminal with whole numbers", async () => {
  const home = folder();
  writeSample(home);
  const wide = await report(home, SAMPLE_PLUGINS, { COLUMNS: "80" });
  expect(readFileSync(join(repository, "docs/report.md"), "utf8")).toContain(wide);
  const narrow = await report(home, ["7d", "days", ...SAMPLE_PLUGINS], { COLUMNS: "50" });
  expect(narrow.split("\n").filter((line) => line.length > 50)).toEqual([]);
  expect(narrow).toMatch(/^2026-10-25 +\$\d/m);
  const figures = wide.match(/\$[\d.]+|[\d.]+[%s]/g) ?? [];
  expect(figures.length).toBeGreaterThan(15);
  for (const figure of figures) expect(narrow).toContain(figure);
});

it("agrees with chat, JSON, CSV and its page on the day that has 25 hours", async () => {
  const home = folder();
  writeClockChange(home);
  const day = "2026-10-25";
  const host = createFakeHost({
    plugins: [usageLedger],
    home: home.path,
    settings: { "usage-ledger": { prices: [{ model: "a", input: 9, output: 10 }] } },
  });
  const chat = await host.command(`/spend ${day} --tz Europe/Berlin`);
  await host.close();
  expect(chat).toMatch(/total +50 +50,000 +5,000 +0 +0 +\$0\.50 /);
  const spend = async (format: string) =>
    (await home.cli(["run", `/spend ${day}`, format, ...CLOCK, ...USAGE])).stdout;
  expect(await spend("--csv")).toContain("total,50,50000,5000,0,0,0.5,0");
  const { total } = JSON.parse(await spend("--json"));
  expect(total).toMatchObject({ calls: 50, input: 50_000, cost: 0.5 });

  const whole = await json(home, [day, "--html", join(home.path, "page.html"), ...USAGE]);
  expect(whole).toMatchObject({
    version: 1,
    time_zone: "Europe/Berlin",
    ledgers: [{ total, previous: { row_count: 48, total: { cost: 0.48 } } }],
    models: { rows: [{ model: "a", calls: 50, cost: 0.5 }] },
  });
  expect(whole.ledgers[0].periods.rows).toContainEqual(
    expect.objectContaining({ hour: `${day} 02:00`, calls: 4 }),
  );
  const { views, first } = embedded(home.read("page.html"));
  const [{ tables, periods }] = views[first].ledgers;
  expect(tables.map(({ name }) => name)).toEqual(
    "models providers tasks platforms jobs users chats skills sessions".split(" "),
  );
  for (const table of [...tables, periods]) {
    expect(table.total).toEqual([
      "total",
      50,
      [50_000, "50,000"],
      [5000, "5,000"],
      0,
      0,
      [0.5, "$0.50"],
      0,
    ]);
  }
});

it("rates errors against main-loop calls only, and only since calls are recorded", async () => {
  const home = folder();
  setPrices(home);
  const start = NOW - DAY;
  writeRows(
    home,
    "usage-ledger",
    times(14, (at) => call(start + at, "a", { task: at < 9 ? "main" : "vision" })),
  );
  writeRows(home, "error-ledger", [
    ...times(20, () => ({ ts: NOW - 3 * DAY, model: "a" })),
    { ts: start - 5, model: "a" },
    { ts: start + 5, model: "down" },
  ]);
  const { models } = await json(home, SAMPLE_PLUGINS);
  const untimed = { "first text": null, "chars/s": null };
  expect(models.rows).toEqual([
    { model: "a", calls: 14, cost: 0.14, errors: 21, "error rate": 10, ...untimed },
    { model: "down", calls: 0, cost: null, errors: 1, "error rate": 100, ...untimed },
  ]);
  expect(models.notes).toContain("It leaves out 20 errors from when no calls were recorded.");

  const alone = await json(home, plugins("error-ledger"));
  expect(alone.models.rows[0]).toEqual({ model: "a", errors: 21 });
  expect(alone.models.notes[0]).toMatch(/^No error rate: it needs the successful calls/);

  home.write(`plugin-data/error-ledger/history/errors.000001.${start - 60}.dropped`, "");
  const pruned = await json(home, SAMPLE_PLUGINS);
  expect(pruned.models.notes).toContain("No error rate: some errors of this window are gone.");
  expect(pruned.ledgers[1].previous).toBeNull();
  expect(pruned.warnings.map(({ code }) => code)).toEqual(["history_dropped", "not_compared"]);
});

it("pools the rows of all profiles, and names them", async () => {
  const home = folder({ "profiles/notes.txt": "" });
  const ts = NOW - 100;
  setPrices(home);
  writeRows(home, "stream-speed", [stream(ts, "a", 1), stream(ts, "a", 2), stream(ts, "a", 3)]);
  writeRows(home, "stream-speed", [stream(ts, "a", 10), stream(ts, "a", 20)], "work");
  writeRows(
    home,
    "usage-ledger",
    times(3, () => call(ts)),
  );
  writeRows(
    home,
    "usage-ledger",
    times(6, () => call(ts)),
    "work",
  );
  writeRows(home, "error-ledger", [{ ts, model: "a" }]);
  // Two bots number their messages alike, and neither's reaction revises the other's.
  for (const profile of [undefined, "work"]) {
    writeRows(home, "reaction-ledger", [{ ts, chat: "c", message: "m", emojis: ["👍"] }], profile);
  }
  home.write("profiles/work/plugin-data/stop-ledger/stops.jsonl", "torn\n");
  const args = ["--all-profiles", ...SAMPLE_PLUGINS, ...plugins("reaction-ledger")];
  const { models, ledgers } = await json(home, args);
  expect(models.rows).toMatchObject([{ calls: 9, cost: 0.03, "first text": 3, "error rate": 25 }]);
  expect(ledgers.at(-1)).toMatchObject({ row_count: 2, profiles: ["default", "work"] });
  const text = await report(home, args);
  expect(text).toContain("Profiles: default, work");
  expect(text).toContain("only the profiles with both ledgers: default.");
  expect(text).toContain("work: The total is partial");
  expect(text).toContain("Warning, stop-ledger: work: Skipped 1 unreadable row.");
});

it("covers a contributor's ledger, and goes on without one that does not load", async () => {
  const sdk = pathToFileURL(join(repository, "packages/plugin-sdk/dist/ledger/index.js"));
  const home = folder({
    "tolls.mjs": `import { defineLedger, field, sum } from "${sdk}";
export default defineLedger({
  name: "tolls", description: "Tolls", command: "tolls", file: "tolls.jsonl", title: "Tolls paid", noun: "toll",
  row: { road: field.label(40), paid: field.count() },
  record: { agent_loop_stopped: { reads: [], row: () => ({}) } },
  groups: { roads: "road" },
  summary: { paid: sum("paid", { unit: "usd", text: (value) => "$" + value }) },
  recent: { road: "road" },
});`,
    "plugin-data/tolls/tolls.jsonl": `{"ts":${NOW - 8 * DAY},"road":"A1","paid":4}\n{"ts":${NOW},"road":"A\\u001b2","paid":6}\n`,
    // A wrong setting takes its default, unless it is vital.
    "fares.mjs": `import { z } from "${sdk.href.replace("ledger/", "zod/")}";
import tolls from "./tolls.mjs";
export default {
  ...tolls, name: "fares", settings: z.object({ limit: z.number().default(0) }), vitalSettings: ["limit"],
};`,
    "config.yaml": `plugins:
  entries:
    usage-ledger: { settings: { daily_budget: lots } }
    fares: { settings: { limit: lots } }
`,
  });
  const { code, stdout, stderr } = await home.cli([
    "report",
    ...CLOCK,
    ...USAGE,
    ...plugins(join(home.path, "tolls.mjs"), join(home.path, "fares.mjs")),
  ]);
  expect(stdout).toMatch(/Tolls paid +paid +\$6 +\$4 +\+50% +A\\u001b2\n +tolls +1 +1 +0%/);
  expect(stdout).toMatch(/Warning, fares: Left out: .*limit/);
  expect(stdout).toContain("Model spend");
  expect(stderr).toMatch(/usage-ledger: .*daily_budget.*its default applies/);
  expect(code).toBe(1);
});

it("gives no change for a partial total", async () => {
  const home = folder();
  setPrices(home);
  writeRows(home, "usage-ledger", [
    call(NOW - 8 * DAY),
    call(NOW - 9),
    call(NOW - 9, "unheard-of"),
  ]);
  expect(await report(home, USAGE)).toMatch(
    /cost +\$0\.01\d*\+ +\$0\.01\d* +a\n +calls +2 +1 +\+100%/,
  );
  const [{ metrics }] = (await json(home, USAGE)).ledgers;
  expect(metrics.filter(({ partial }) => partial)).toMatchObject([{ role: "cost" }]);
});

it("keeps the page small with many long labels, and says what it left out", async () => {
  const home = folder();
  const label = (at: number) => `${at}${"<".repeat(190)}`;
  writeRows(
    home,
    "error-ledger",
    times(3000, (at) => ({
      ts: NOW - at * 40,
      model: label(at),
      provider: label(at),
      reason: label(at).slice(0, 60),
      session_id: "private-session",
    })),
  );
  await report(home, ["--html", join(home.path, "page.html"), ...plugins("error-ledger")]);
  expect(statSync(join(home.path, "page.html")).size).toBeLessThan(2_000_000);
  const html = home.read("page.html");
  const { views, first } = embedded(html);
  const [{ cut, total, other }] = views[first].ledgers[0].tables;
  expect(cut).toBe("These are the first 30 of 3,000 lines; the total counts all.");
  expect(total[1]).toBe(3000);
  expect(other.slice(0, 2)).toEqual(["other (2,970)", 2970]);
  expect(html).not.toContain("private-session");
  expect(html).not.toContain(home.path);
});

it("replaces an earlier report, and no other file", async () => {
  const home = folder({ "mine.html": "<!doctype html>\n<p>Mine" });
  const write = (name: string) => home.cli(["report", "--html", join(home.path, name)]);
  expect(await write("mine.html")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("is not a report"),
  });
  expect(home.read("mine.html")).toBe("<!doctype html>\n<p>Mine");
  expect((await write("page.html")).stderr).toContain("There is no ledger to report on");
  home.write("page.html", `${home.read("page.html")}stale`);
  expect((await write("page.html")).code).toBe(0);
  expect(home.read("page.html")).toMatch(/<\/html>\n$/);
});

it("gives the page the same figures when many labels make it read window by window", async () => {
  const viewsWith = async (oldModels: number) => {
    const home = folder();
    writeRows(home, "usage-ledger", [
      ...times(oldModels, (at) => call(NOW - 300 * DAY, `old-${at}`)),
      ...times(60, (at) => call(NOW - (60 - at) * DAY + 60, `new-${at % 3}`)),
    ]);
    const file = join(home.path, "page.html");
    await report(home, ["--html", file, ...USAGE]);
    return embedded(readFileSync(file, "utf8")).views;
  };
  const [few, many] = [await viewsWith(1), await viewsWith(2500)];
  expect(many.slice(0, -1)).toEqual(few.slice(0, -1));
  expect(many.at(-1).models.cut).toContain("of 2,503 lines");
});
