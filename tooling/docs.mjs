// `npm run docs [-- --accept-changes]`: builds, then writes every generated page.
import { bootstrap, run } from "./workspace.mjs";

bootstrap({ types: true });
const script = ["tooling/release/write-docs.ts", ...process.argv.slice(2)];
run(process.execPath, ["--import", "tsx", ...script]);
