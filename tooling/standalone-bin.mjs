#!/usr/bin/env node
// The `hermes-plugins` of a git install. `prepare.mjs` builds what it starts.
import { existsSync } from "node:fs";

const bin = new URL("../standalone/node_modules/@hermes/cli/dist/bin.js", import.meta.url);
if (!existsSync(bin)) {
  console.error(
    'hermes-plugins was not built. Install it again with npm, allowing its "prepare" script, or use "npm start --" in a clone.',
  );
  process.exit(1);
}
await import(bin.href);
