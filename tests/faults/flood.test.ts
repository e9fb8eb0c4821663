import { expect } from "vitest";
import {
  it,
  nodePid,
  PID,
  QUICK,
  readBursts,
  report,
  reportedRows,
  residentMb,
  TALLY,
  waitFor,
} from "./support.ts";

const EVENTS = QUICK ? 200_000 : 1_000_000;
const STEPS = 10;
const WARM_STEPS = 4;
const PYTHON_SLACK_MB = 20;
// V8 widens its heap for the first half million events, so a leak shows in what is live instead.
const MOST_NODE_MB = 200;
// Keeping only the id of each event exceeds this, even in a quick run.
const LIVE_SLACK_MB = 4;

for (const patient of [true, false]) {
  const pace = patient ? "as fast as the bridge takes them" : "faster than the bridge takes them";
  it(`accounts for ${EVENTS} events in flat memory, fired ${pace}`, async ({ hermes }) => {
    await hermes.addModule(TALLY);
    const node = await nodePid(hermes.start());
    const liveMb = async () => Number(await hermes.command("live"));
    const memory = { python: [] as number[], node: [] as number[], live: [] as number[] };
    for (let step = 0; step < STEPS; step++) {
      await hermes.do("burst", { name: step, count: EVENTS / STEPS, patient });
      memory.python.push(Math.round(residentMb(hermes.process.pid)));
      memory.node.push(Math.round(residentMb(node)));
      if (step === 0) memory.live[0] = Math.min(await liveMb(), await liveMb(), await liveMb());
    }
    const liveGrowth = async () => {
      memory.live[1] = await liveMb();
      return memory.live[1] - memory.live[0];
    };
    // A segment can still be on its way to the disk.
    await expect.poll(liveGrowth, { timeout: 30_000 }).toBeLessThan(LIVE_SLACK_MB);
    expect(await nodePid(hermes)).toBe(node);
    const reported = await reportedRows(hermes);
    const { dropped, unconfirmed } = (await hermes.do("backlog")).losses.tally;
    const written = [...readBursts(hermes).bursts.values()].reduce(
      (sum, numbers) => sum + new Set(numbers).size,
      0,
    );
    report(`events fired ${pace}`, { written, dropped, unconfirmed, memory });

    expect({ total: written + dropped + unconfirmed, reported }).toEqual({
      total: EVENTS,
      reported: written,
    });
    await waitFor(() => hermes.status()?.plugins.tally.dropped === dropped, "doctor's record");
    const warmPython = Math.max(...memory.python.slice(0, WARM_STEPS));
    expect(Math.max(...memory.python) - warmPython).toBeLessThan(PYTHON_SLACK_MB);
    expect(Math.max(...memory.node)).toBeLessThan(MOST_NODE_MB);
  });
}

const STUCK = `hooks: { pre_command: { reads: ["args_raw"], handle: () => new Promise(() => {}) } }`;

it("bounds a slow plugin's backlog by count, and lets the others keep up", async ({ hermes }) => {
  await hermes.addModule(TALLY);
  await hermes.add("stuck", STUCK);
  const node = await nodePid(hermes.start());
  await hermes.do("burst", { name: "a", count: 30_000, per_second: 10_000, patient: true });
  expect(await reportedRows(hermes)).toBe(30_000);
  process.kill(node, "SIGKILL");
  const losses = async () => (await hermes.do("backlog")).losses.stuck;
  await waitFor(async () => (await losses()).unconfirmed, "the backlog to be counted");
  const { dropped, unconfirmed } = await losses();
  expect(unconfirmed).toBeLessThanOrEqual(20_000);
  // It gets past one event every five seconds.
  expect(dropped + unconfirmed).toBeGreaterThan(29_950);
});

it("bounds a slow plugin's backlog by size", async ({ hermes }) => {
  await hermes.add("stuck", STUCK);
  await hermes.add("other", PID);
  await nodePid(hermes.start());
  await hermes.do("burst", { name: "a", count: 100, padding: 1024 * 1024 });
  await nodePid(hermes);
  expect((await hermes.do("backlog")).losses.stuck.dropped).toBeGreaterThan(50);
});

it("keeps 32 MB of events and nothing else while Node is missing", async ({ hermes }) => {
  await hermes.add("any", `${STUCK}, decisions: { pre_llm_call: { reads: [], decide() {} } }`);
  hermes.start({ env: { PATH: hermes.home } });
  await hermes.do("burst", { name: "a", count: 40, padding: 1024 * 1024 });
  await waitFor(async () => (await hermes.do("backlog")).room === 0, "the queue to close");
  await hermes.do("burst", { name: "b", count: 100, padding: 1024 * 1024 });
  await hermes.fire("pre_llm_call", {}, { times: 1000 });
  await expect
    .poll(() => hermes.do("backlog"), { timeout: 30_000 })
    .toMatchObject({ queued: 40, losses: { any: { dropped: 100 } } });
});
