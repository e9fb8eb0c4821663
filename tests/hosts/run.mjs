// `npm run test:hosts [-- --quick] [filter…]`: installs, builds, then runs the real-host tests.
import { fail, run } from "../../tooling/workspace.mjs";
import { installBuilds } from "./support/install.mjs";

const filters = process.argv.slice(2).filter((word) => word !== "--quick");
if (process.argv.includes("--quick")) process.env.HOSTS_QUICK = "1";

run(process.execPath, ["tooling/bootstrap.mjs"]);
await installBuilds().catch((error) => fail(error.message));
const vitest = ["node_modules/vitest/vitest.mjs", "run", "-c", "tests/hosts/vitest.config.ts"];
run(process.execPath, [...vitest, ...filters], { stdio: "inherit" });
