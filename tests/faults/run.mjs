// `npm run faults [-- --quick] [filter…]`: builds, then runs the fault tests.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, loadavg, tmpdir, type } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { installBuilds } from "../hosts/support/install.mjs";

const cwd = fileURLToPath(new URL("../..", import.meta.url));
const filters = process.argv.slice(2).filter((word) => word !== "--quick");
if (process.argv.includes("--quick")) process.env.FAULTS_QUICK = "1";

function node(...args) {
  const { status } = spawnSync(process.execPath, args, { cwd, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

node("tooling/bootstrap.mjs");
if (process.env.FAULTS_QUICK) console.log("SKIPPED: --quick leaves out the real gateway.");
else await installBuilds();

const folder = mkdtempSync(join(tmpdir(), "faults-"));
process.env.FAULTS_FIGURES = join(folder, "figures");
const python = spawnSync("python3", ["--version"], { encoding: "utf8" }).stdout?.trim();
const machine = `${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0].toFixed(1)} at the start`;
writeFileSync(
  process.env.FAULTS_FIGURES,
  `${type()}, Node ${process.versions.node}, ${python}, ${machine}\n`,
);
process.on("exit", () => {
  console.log(readFileSync(process.env.FAULTS_FIGURES, "utf8"));
  rmSync(folder, { recursive: true });
});
node(
  "node_modules/vitest/vitest.mjs",
  "run",
  "--config",
  "tests/faults/vitest.config.ts",
  ...filters,
);
