// `npm run faults [-- --quick] [filter…]`: builds, then runs the fault tests.
import { spawnSync } from "node:child_process";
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
node(
  "node_modules/vitest/vitest.mjs",
  "run",
  "--config",
  "tests/faults/vitest.config.ts",
  ...filters,
);
