// `npm run check:packages`: the API report, publint, attw and knip, on a fresh build.
import { bootstrap, providePnpm, run } from "./workspace.mjs";

bootstrap({ types: true });
providePnpm();
run(process.execPath, ["--import", "tsx", "tooling/release/check.ts"]);
run("pnpm", ["exec", "knip", "--no-progress"]);
