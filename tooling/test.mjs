// `npm test [-- filter…]`: installs, builds, lints, type-checks and runs the tests that need no host.
import { bootstrap, providePnpm, run } from "./workspace.mjs";

bootstrap({ types: true });
providePnpm();
for (const step of [["lint"], ["typecheck"], ["test:unit", ...process.argv.slice(2)]]) {
  run("pnpm", ["run", ...step], { stdio: "inherit" });
}
