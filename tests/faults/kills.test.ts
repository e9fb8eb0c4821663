import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, type ExpectStatic } from "vitest";
import type { FakeHermes } from "../../packages/host-hermes/test/support/index.ts";
import {
  delaysMs,
  isRunning,
  it,
  nodePid,
  QUICK,
  readBursts,
  readIfPresent,
  report,
  reportedRows,
  TALLY,
  tallyFolder,
  waitFor,
} from "./support.ts";

// Homes run side by side. A round kills Node once and Hermes once.
const HOMES = QUICK ? 1 : 4;
const ROUNDS = QUICK ? 6 : 25;
// 3 MB in 0.3 s, so that every burst rotates the live file.
const BURST = { count: 1500, per_second: 5000, padding: 2000 };
const BURST_MS = 300;

const totals = { rows: 0, torn: 0, segments: 0, saves: 0 };
const interrupted = { append: 0, compression: 0, state: 0 };
const lost = { toNodeKill: [] as number[], toHermesKill: [] as number[] };

async function killRepeatedly(hermes: FakeHermes, delays: number[], expect: ExpectStatic) {
  await hermes.addModule(TALLY);
  const folder = tallyFolder(hermes);
  const saves = (): number =>
    JSON.parse(readIfPresent(join(folder, "plugin-state.json")) || '{"data":{"saves":0}}').data
      .saves;
  const seenOnDisk: string[] = [];
  const locks = {
    append: ".tally.lock",
    compression: ".tally.history.lock",
    state: "plugin-state.json.lock",
  };
  const nodeKills: { name: string; dropped: number; unconfirmed: number }[] = [];
  const hermesKills: { name: string; fired: number }[] = [];

  async function killSoon(victim: number, node: number): Promise<void> {
    await sleep(delays.pop());
    const savesBefore = saves();
    const lastRow = readIfPresent(join(folder, "tally.jsonl")).split("\n").at(-2);
    if (lastRow?.endsWith("}")) seenOnDisk.push(JSON.parse(lastRow).id);
    process.kill(victim, "SIGKILL");
    await waitFor(() => !isRunning(node), "Node to end");
    expect(saves()).toBeGreaterThanOrEqual(savesBefore);
  }

  function noteLeftLocks(node: number): void {
    for (const [step, lock] of Object.entries(locks)) {
      try {
        if (readdirSync(join(folder, lock)).some((claim) => claim.startsWith(`${node}-`)))
          interrupted[step]++;
      } catch {
        // That lock was free.
      }
    }
  }

  for (let round = 0; round < ROUNDS; round++) {
    const first = await nodePid(hermes.start());
    const name = `node-${round}`;
    const firing = hermes.do("burst", { name, ...BURST });
    await killSoon(first, first);
    noteLeftLocks(first);
    await firing;
    const second = await nodePid(hermes);
    nodeKills.push({ name, ...(await hermes.do("backlog")).losses.tally });

    const exited = once(hermes.process, "exit");
    const fired = () => Number(readIfPresent(join(hermes.home, "fired")));
    const cutShort = hermes.do("burst", { ...BURST, name: `hermes-${round}`, count: 100_000 });
    await waitFor(() => fired() !== BURST.count, "the burst to start");
    await killSoon(hermes.process.pid, second);
    await Promise.all([exited, cutShort]);
    hermesKills.push({ name: `hermes-${round}`, fired: fired() });
  }

  // One more process finishes what the last left undone, and reads everything.
  await hermes.start().do("burst", { name: "last", count: 1 });
  const reported = await reportedRows(hermes);
  const last = await nodePid(hermes);
  await hermes.stop();
  await waitFor(() => !isRunning(last), "Node to end");

  const { bursts, torn } = readBursts(hermes);
  const written = (name: string): number[] => bursts.get(name) ?? [];
  let rows = 0;
  for (const [name, numbers] of bursts) {
    rows += numbers.length;
    expect(
      numbers.every((number, at) => at === 0 || number > numbers[at - 1]),
      `${name} is in order, each row once`,
    ).toBe(true);
  }
  for (const [name, number] of seenOnDisk.map((id) => id.split(":")))
    expect(written(name).includes(Number(number)), `${name}:${number} is still there`).toBe(true);
  for (const { name, dropped, unconfirmed } of nodeKills)
    expect(BURST.count - written(name).length, `${name}'s losses are counted`).toBeLessThanOrEqual(
      dropped + unconfirmed,
    );
  // Killing Hermes costs only the end of a burst: Node writes all that reached it.
  for (const { name } of hermesKills)
    expect(written(name).at(-1) ?? -1).toBe(written(name).length - 1);
  expect(reported).toBe(rows);
  expect(saves()).toBeGreaterThan(0);
  expect(torn).toBeLessThanOrEqual(ROUNDS);
  expect(Object.values(locks).filter((lock) => existsSync(join(folder, lock)))).toEqual([]);

  totals.rows += rows;
  totals.torn += torn;
  totals.segments += readdirSync(join(folder, "history")).length;
  totals.saves += saves();
  lost.toNodeKill.push(...nodeKills.map(({ name }) => BURST.count - written(name).length));
  lost.toHermesKill.push(
    ...hermesKills.map(({ name, fired }) => Math.max(0, fired - written(name).length)),
  );
}

const allDelays = delaysMs(2 * ROUNDS * HOMES, BURST_MS);
for (let home = 1; home <= HOMES; home++) {
  const delays = allDelays.splice(0, 2 * ROUNDS);
  it.concurrent(`loses and doubles nothing written over ${2 * ROUNDS} kills, home ${home}`, ({
    hermes,
    expect,
  }) => killRepeatedly(hermes, delays, expect));
}

afterAll(() => {
  const spread = (values: number[]) => {
    const sorted = values.toSorted((a, b) => a - b);
    return { kills: sorted.length, median: sorted[sorted.length >> 1], most: sorted.at(-1) };
  };
  report("kills", {
    ...totals,
    interrupted,
    lostToNodeKill: spread(lost.toNodeKill),
    lostToHermesKill: spread(lost.toHermesKill),
  });
});
