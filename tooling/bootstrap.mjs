// `node tooling/bootstrap.mjs [--types]`: installs and builds, if anything changed.
import { bootstrap } from "./workspace.mjs";

bootstrap({ types: process.argv.includes("--types") });
