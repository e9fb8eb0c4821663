// Measures the page for a million calls over a year: pnpm exec tsx tests/report/million.ts [models]
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Home } from "../hosts/support/home.ts";
import { succeeded } from "../hosts/support/process.ts";
import { CLOCK, DAY, NOW, plugins, writeRows } from "./sample.ts";

const ROWS = 1_000_000;
const PRINT_USAGE = `import { writeSync } from "node:fs";
process.on("exit", () => writeSync(1, JSON.stringify(process.resourceUsage())))`;
const models = Number(process.argv[2] ?? 20_000);
const home = new Home(mkdtempSync(join(tmpdir(), "report-million-")));
try {
  // With every field, in the ledger's order. Any other row is read by a slower path.
  const rows = Array.from({ length: ROWS }, (_, at) => ({
    ts: NOW - Math.ceil(365 * DAY * (1 - at / ROWS)),
    ...{ call: at.toString(16).padStart(12, "0"), session: "", platform: "telegram" },
    ...{ task: `task-${at % 500}`, provider: "custom", model: `model-${at % models}` },
    ...{ response_model: "", billing: "", failed: false, has_usage: true },
    ...{ input_tokens: 1000, output_tokens: 100 },
    ...{ cache_read_tokens: 0, cache_write_tokens: 0, reasoning_tokens: 0 },
  }));
  writeRows(home, "usage-ledger", rows);
  const file = join(home.path, "report.html");
  const { stdout } = succeeded(
    await home.cli(["report", "--html", file, ...CLOCK, ...plugins("usage-ledger")], {
      env: { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(PRINT_USAGE)}` },
      timeoutMs: 1_800_000,
    }),
    "report",
  );
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stdout);
  const figures = [
    `a page of ${Math.round(statSync(file).size / 1000)} kB`,
    `${Math.round((userCPUTime + systemCPUTime) / 1e6)} s of CPU`,
    `${Math.round(maxRSS / 1024)} MB at most`,
  ];
  console.log(`${ROWS} rows, ${models} models: ${figures.join(", ")}`);
} finally {
  rmSync(home.path, { recursive: true });
}
