import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, type ExpectStatic } from "vitest";
import type { FakeHermes } from "../../packages/host-hermes/test/support/index.ts";
import { CRASH_POINTS, type CrashPoint, LOCKS } from "./crash-points.ts";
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
const HOMES = QUICK ? 3 : 4;
const ROUNDS = QUICK ? 5 : 25;
// 3 MB in 0.3 s, so that every burst rotates the live file.
const BURST = { count: 1500, per_second: 5000, padding: 2000 };
const BURST_MS = 300;
// Four kills of Node in five come at a crash point, and the others after a delay.
const AIMS: (CrashPoint | undefined)[] = CRASH_POINTS.flatMap((point, at) =>
  at % 4 === 3 ? [point, undefined] : [point],
);

const totals = { rows: 0, torn: 0, segments: 0, saves: 0 };
const struck = { append: 0, rotation: 0, compression: 0, state: 0, partWayThroughAWrite: 0 };
const lost = { toNodeKill: [] as number[], toHermesKill: [] as number[] };

async function killRepeatedly(hermes: FakeHermes, home: number, expect: ExpectStatic) {
  const delays = delaysMs(2 * ROUNDS * HOMES, BURST_MS).splice(2 * ROUNDS * home, 2 * ROUNDS);
  await hermes.addModule(TALLY);
  const folder = tallyFolder(hermes);
  const saves = (): number =>
    JSON.parse(readIfPresent(join(folder, "plugin-state.json")) || '{"data":{"saves":0}}').data
      .saves;
  const seenOnDisk: string[] = [];
  const writtenUpTo: string[] = [];
  const tears = { certain: 0, possible: 0 };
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

  /** A seeded number picks the event from which the point holds, and how much of a write is made. */
  async function killAt(point: CrashPoint, node: number, name: string): Promise<void> {
    const seeded = delays.pop();
    const savesBefore = saves();
    const plan = { ...point, folder, from: `${name}:${seeded}`, share: seeded / BURST_MS };
    expect(await hermes.command("arm", JSON.stringify(plan))).toBe("armed");
    await hermes.do("burst", { name, ...BURST });
    const where = `${point.moment} ${point.call} in ${point.kind}`;
    await waitFor(() => !isRunning(node), `the kill ${where}`);
    const { files, lastRow, isTorn } = JSON.parse(
      readFileSync(join(folder, "..", `struck-${node}`), "utf8"),
    );
    expect(files, where).toContainEqual(expect.stringContaining(`${LOCKS[point.kind]}/${node}-`));
    expect(point.leaves(files), `${where} left ${files}`).toBe(true);
    expect(saves()).toBeGreaterThanOrEqual(savesBefore);
    if (lastRow) writtenUpTo.push(lastRow);
    if (isTorn && point.kind === "append") tears.certain++;
    struck[point.kind]++;
    if (point.moment === "during") struck.partWayThroughAWrite++;
  }

  for (let round = 0; round < ROUNDS; round++) {
    const first = await nodePid(hermes.start());
    const name = `node-${round}`;
    const point = AIMS[(home * ROUNDS + round) % AIMS.length];
    if (point) await killAt(point, first, name);
    else {
      tears.possible++;
      await Promise.all([hermes.do("burst", { name, ...BURST }), killSoon(first, first)]);
    }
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
  for (const [name, number] of writtenUpTo.map((id) => id.split(":")))
    expect(written(name)[number], `${name} is whole up to ${number}`).toBe(Number(number));
  for (const { name, dropped, unconfirmed } of nodeKills)
    expect(BURST.count - written(name).length, `${name}'s losses are counted`).toBeLessThanOrEqual(
      dropped + unconfirmed,
    );
  // Killing Hermes costs only the end of a burst: Node writes all that reached it.
  for (const { name } of hermesKills)
    expect(written(name).at(-1) ?? -1).toBe(written(name).length - 1);
  expect(reported).toBe(rows);
  expect(saves()).toBeGreaterThan(0);
  expect(torn).toBeGreaterThanOrEqual(tears.certain);
  expect(torn).toBeLessThanOrEqual(tears.certain + tears.possible);
  expect(Object.values(LOCKS).filter((lock) => existsSync(join(folder, lock)))).toEqual([]);
  const segments = readdirSync(join(folder, "history"));
  expect(segments.filter((segment) => !segment.endsWith(".gz"))).toEqual([]);

  totals.rows += rows;
  totals.torn += torn;
  totals.segments += segments.length;
  totals.saves += saves();
  lost.toNodeKill.push(...nodeKills.map(({ name }) => BURST.count - written(name).length));
  lost.toHermesKill.push(
    ...hermesKills.map(({ name, fired }) => Math.max(0, fired - written(name).length)),
  );
}

for (let home = 0; home < HOMES; home++) {
  it.concurrent(`loses and doubles nothing written over ${2 * ROUNDS} kills, home ${home + 1}`, ({
    hermes,
    expect,
  }) => killRepeatedly(hermes, home, expect));
}

it("struck inside every kind of write", ({ expect }) => {
  const least = 3 * Math.floor((HOMES * ROUNDS) / AIMS.length);
  for (const [kind, count] of Object.entries(struck))
    expect(count, kind).toBeGreaterThanOrEqual(least);
});

afterAll(() => {
  const spread = (values: number[]) => {
    const sorted = values.toSorted((a, b) => a - b);
    return { kills: sorted.length, median: sorted[sorted.length >> 1], most: sorted.at(-1) };
  };
  report("kills", {
    kills: lost.toNodeKill.length + lost.toHermesKill.length,
    ...totals,
    struck,
    lostToNodeKill: spread(lost.toNodeKill),
    lostToHermesKill: spread(lost.toHermesKill),
  });
});
