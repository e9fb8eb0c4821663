import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Hermes } from "../hosts/support/index.ts";
import { pluginNames } from "../hosts/support/plugins.ts";
import { homeFor } from "./homes.ts";
import { duration, printRatio } from "./results.ts";

// One gateway process can be faster than the next, so each side is started several times.
const STARTS = 6;
const WARM_UP_TURNS = 4;
const TURNS = 30;
/** Hermes has work left over after a reply, and paces a chat's replies to one a second. */
const PAUSE_MS = 200;
const USAGE = "plugin-data/usage-ledger/usage.jsonl";

/** Leaves every hook, command and prompt section registered, with callbacks that return at once. */
const HOLLOW = `
Attachment.observer = Attachment.decider = lambda self, hook: lambda **kwargs: None
Attachment.chat_noter = lambda self: lambda **kwargs: None
Attachment.middleware = lambda self, kind: lambda next_call, **kwargs: next_call()
`;

async function turnSeconds({ telegram }: Hermes): Promise<number> {
  await sleep(PAUSE_MS);
  const start = performance.now();
  await telegram.dm().ask("ping", /pong/);
  const reply = telegram.calls.findLast(({ method }) => method === "sendMessage");
  return (reply.atMs - start) / 1000;
}

/** Turns fall into clusters, between which a median jumps. Ratios of these means also multiply. */
function geometricMean(values: readonly number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

/** The spread runs from the best start of the gateways to the worst. */
function print(measure: string, ours: number[], against: number[]): void {
  const ratios = ours.map((each, round) => each / against[round]);
  const byStart = Array.from({ length: STARTS }, (_, start) =>
    geometricMean(ratios.slice(start * TURNS, (start + 1) * TURNS)),
  );
  printRatio(measure, {
    figures: [ours, against].map((times) => duration(geometricMean(times))),
    ratio: geometricMean(ratios),
    spread: [Math.min(...byStart), Math.max(...byStart)],
  });
}

export async function turn(): Promise<void> {
  const all = await homeFor("gateway with plugins");
  const hollow = await homeFor("gateway with empty hooks");
  const none = await homeFor("gateway without", { plugins: [] });
  for (const name of pluginNames)
    appendFileSync(join(hollow.home.path, "plugins", name, "bridge", "attachment.py"), HOLLOW);
  const sides = [all, hollow, none];
  const times = new Map(sides.map((side) => [side, [] as number[]]));
  for (const side of sides) side.model.when(/ping/, "pong ".repeat(40));

  for (let start = 0; start < STARTS; start++) {
    sides.push(sides.shift());
    for (const side of sides) await side.gateway.start();
    for (const side of sides) await side.telegram.dm().ask("/new");
    for (let round = -WARM_UP_TURNS; round < TURNS; round++) {
      for (const side of sides) {
        const seconds = await turnSeconds(side);
        if (round >= 0) times.get(side).push(seconds);
      }
    }
    // Schedules start a Node beside the empty hooks too, but it must hear of no call.
    if (all.home.rows(USAGE).length === 0 || hollow.home.rows(USAGE).length > 0)
      throw new Error("The plugins should record calls, and the empty hooks none");
    await Promise.all(sides.map((side) => side.gateway.stop()));
  }

  const [withAll, withHollow, withNone] = [all, hollow, none].map((side) => times.get(side));
  print("A whole mock turn, all plugins against none", withAll, withNone);
  print("Their hooks with empty Python callbacks, against none", withHollow, withNone);
  print("All plugins against those empty callbacks", withAll, withHollow);
}
