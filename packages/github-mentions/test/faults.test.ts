import { afterEach, expect, it, vi } from "vitest";
import { Records } from "../src/store/records.ts";
import { Bench, BOT, jsonReply, POST_KINDS, type Run, refusedConnection } from "./support/bench.ts";

// Kills fall between whole writes here, so the thread pool's round trips would only cost time.
vi.mock("../../plugin-sdk/src/storage/atomic-write.ts", async () => {
  const { writeFileSync } = await import("node:fs");
  return { writeFileAtomically: async (file: string, text: string) => writeFileSync(file, text) };
});

afterEach(() => vi.restoreAllMocks());

function seeded(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

it("loses none of 200 mentions and starts none twice, among 5xx, rate limits and kills", async () => {
  const random = seeded(Number(process.env.FAULT_SEED ?? 2026));
  const bench = await Bench.started({ max_runs_per_thread: 200 });
  const { github } = bench;
  const met = { kills: 0, serverErrors: 0, limits: 0, lostAcknowledgements: 0 };

  // A kill falls before or after any request or write. From then on that worker can do neither.
  let isDead = false;
  const mayDie = () => {
    isDead ||= random() < 0.006;
    if (isDead) throw new Error("killed");
  };
  const mortal = async <T>(work: () => Promise<T>): Promise<T> => {
    mayDie();
    const result = await work();
    mayDie();
    return result;
  };
  const { fetch } = bench.setup;
  bench.setup.fetch = (input, init) => mortal(() => fetch(input, init));
  const { update } = Records.prototype;
  vi.spyOn(Records.prototype, "update").mockImplementation(function (
    this: Records<unknown>,
    ...args
  ) {
    return mortal(() => update.apply(this, args));
  });
  bench.restart();

  github.intercept = ({ method }) => {
    const roll = random();
    if (roll >= 0.1) return undefined;
    if (roll >= 0.012) {
      met.serverErrors++;
      const failed = { data: null, errors: [{ message: "Timeout" }] };
      return method === "POST" && roll > 0.08 ? jsonReply(200, failed) : jsonReply(502, {});
    }
    met.limits++;
    const spent = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${bench.time + 150}` };
    return roll < 0.006 ? jsonReply(429, {}, { "retry-after": "90" }) : jsonReply(403, {}, spent);
  };
  bench.listener = (accept) => {
    const roll = random();
    if (roll < 0.03) throw refusedConnection();
    if (roll < 0.06) return jsonReply(429, {});
    if (roll < 0.11) return jsonReply(503, {});
    const reply = accept();
    if (roll >= 0.18) return reply;
    met.lostAcknowledgements++;
    throw new Error("socket hang up");
  };

  const asked: string[] = [];
  const answered = new Set<Run>();
  const copies = () => bench.logs.filter((line) => line.includes(" was answered in ")).length;
  for (let minute = 0; minute < 400; minute++) {
    for (let count = 0; count < 5 && asked.length < 200; count++) {
      const text = `@${BOT} task ${asked.length}`;
      const issues = github.threads.filter(({ type }) => type === "Issue");
      const thread = random() < 0.3 ? issues[Math.floor(random() * issues.length)] : undefined;
      const kind = POST_KINDS[asked.length % POST_KINDS.length] ?? "issue";
      asked.push(
        (thread ? github.write(thread, "issue_comment", text) : github.post(kind, text)).url,
      );
    }
    const before = copies();
    await bench.step().catch((error) => {
      if (!isDead) throw error;
    });
    if (isDead) {
      met.kills++;
      isDead = false;
      bench.restart();
    }
    for (const run of bench.runs.filter((each) => !answered.has(each) && random() < 0.8)) {
      answered.add(run);
      await bench.answer(run);
    }
    const isQuiet = answered.size >= 200 && copies() === before;
    if (isQuiet && (await bench.status()).counts.answered === 200) break;
  }

  expect(bench.started.toSorted()).toEqual(asked.toSorted());
  expect(await bench.status()).toMatchObject({ counts: { answered: 200 }, damaged: [] });
  for (const [fault, count] of Object.entries(met)) expect(count, fault).toBeGreaterThan(8);
  if (process.env.FAULT_SEED) console.log(met);
}, 240_000);

it("does the same work for each mention, however many there are", async () => {
  const update = vi.spyOn(Records.prototype, "update");
  const get = vi.spyOn(Records.prototype, "get");
  const costOf = async (mentions: number) => {
    const bench = await Bench.started();
    vi.clearAllMocks();
    for (let count = 0; count < mentions; count++) bench.github.post("issue_comment", `@${BOT} go`);
    await bench.step();
    for (const run of bench.runs) await bench.answer(run);
    await bench.steps(3);
    expect(bench.notices).toHaveLength(2 * mentions);
    const written = await Promise.all(update.mock.results.map(({ value }) => value));
    return [bench.github.calls.length, get.mock.calls.length, JSON.stringify(written).length];
  };
  const [few, many] = [await costOf(10), await costOf(40)];
  for (const [index, cost] of many.entries()) expect(cost / (few[index] ?? 0)).toBeLessThan(4.1);
});
