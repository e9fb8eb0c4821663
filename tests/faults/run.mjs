// `npm run faults [-- --quick] [filter…]`: builds, then runs the fault tests.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, loadavg, tmpdir, type } from "node:os";
import { join } from "node:path";
import { run } from "../../tooling/workspace.mjs";
import { installBuilds } from "../hosts/support/install.mjs";

const filters = process.argv.slice(2).filter((word) => word !== "--quick");
if (process.argv.includes("--quick")) process.env.FAULTS_QUICK = "1";

run(process.execPath, ["tooling/bootstrap.mjs"]);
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
const vitest = ["node_modules/vitest/vitest.mjs", "run", "-c", "tests/faults/vitest.config.ts"];
run(process.execPath, [...vitest, ...filters], { stdio: "inherit" });
