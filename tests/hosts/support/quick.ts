// What `npm run test:hosts -- --quick` leaves out. Each start of Hermes takes seconds.
import type { TestContext } from "vitest";
import { type Build, builds } from "./builds.ts";

const isQuick = Boolean(process.env.HOSTS_QUICK);

/** A plain ledger and one that also acts. A quick run checks them in place of others. */
export const SAMPLE_LEDGERS = ["stop-ledger", "usage-ledger"];

function announce(what: string, leftOut: string[]): void {
  if (leftOut.length > 0) console.warn(`SKIPPED by --quick: ${what} ${leftOut.join(", ")}`);
}

/** For a slow test that repeats another with a variation. */
export function skipIfQuick(context: TestContext): void {
  if (!isQuick) return;
  announce("the test", [`"${context.task.name}"`]);
  context.skip("left out by --quick");
}

/** Every build, or in a quick run one: the newest that is preferred, or else the newest. */
export function buildsForSlowSuite(isPreferred = (_: Build) => true): Build[] {
  if (!isQuick) return builds;
  const kept = (builds.some(isPreferred) ? builds.filter(isPreferred) : builds).slice(-1);
  const leftOut = builds.filter((build) => !kept.includes(build)).map(({ version }) => version);
  announce("this file on Hermes", leftOut);
  return kept;
}

/** Every plugin, or in a quick run one for all the ledgers that are built alike. */
export function pluginsToCheck<Name extends string>(names: Name[]): Name[] {
  if (!isQuick) return names;
  const isLikeStopLedger = (name: string) =>
    /-ledger$/.test(name) && !SAMPLE_LEDGERS.includes(name);
  announce("this check of", names.filter(isLikeStopLedger));
  return names.filter((name) => !isLikeStopLedger(name));
}
