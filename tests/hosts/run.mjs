// `npm run test:hosts [-- --quick] [filter…]`: installs, builds, then runs the real-host tests.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { installBuilds } from "./support/install.mjs";

const cwd = fileURLToPath(new URL("../..", import.meta.url));
const filters = process.argv.slice(2).filter((word) => word !== "--quick");
if (process.argv.includes("--quick")) process.env.HOSTS_QUICK = "1";

function node(...args) {
  const { status } = spawnSync(process.execPath, args, { cwd, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

node("tooling/bootstrap.mjs");
await installBuilds().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
const config = ["--config", "tests/hosts/vitest.config.ts"];
node("node_modules/vitest/vitest.mjs", "run", ...config, ...filters);
