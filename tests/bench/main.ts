// `npm run bench [-- part…]`. It reads /proc, so it needs Linux, and a machine with nothing else to do.
import { cpus, totalmem } from "node:os";
import { decisions, footprint, observers } from "./bridge.ts";
import { build, closeHomes } from "./homes.ts";
import { postgres } from "./postgres.ts";
import { prices } from "./prices.ts";
import { replay } from "./replay.ts";
import { reports } from "./reports.ts";
import { printHeader } from "./results.ts";
import { scaling } from "./scaling.ts";
import { spend } from "./spend.ts";
import { turn } from "./turn.ts";

const PARTS = {
  observers,
  decisions,
  turn,
  reports,
  footprint,
  scaling,
  replay,
  spend,
  prices,
  postgres,
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = chosen.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) {
  console.error(`There is no part "${unknown}". Choose from ${Object.keys(PARTS).join(", ")}.`);
  process.exit(2);
}

const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(
  `${cpus().length} × ${cpus()[0].model}, ${memory}, Node ${process.versions.node}, Hermes ${build.version}\n`,
);
printHeader();
try {
  for (const name of chosen) await PARTS[name]();
} finally {
  await closeHomes();
}
