// `npm run test:packaging [-- filter…]`: installs the packages in the ways that users do.
import { bootstrap, providePnpm, run } from "./workspace.mjs";

bootstrap();
providePnpm();
const config = ["--config", "tests/packaging/vitest.config.ts"];
run("pnpm", ["exec", "vitest", "run", ...config, ...process.argv.slice(2)], { stdio: "inherit" });
