import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect } from "vitest";
import { Pipe } from "../../packages/host-hermes/src/runtime/pipe.ts";
import { repository } from "../hosts/support/process.ts";
import { it, nodePid, PID, QUICK, readBursts, reportedRows, SEED, TALLY } from "./support.ts";

const RUNTIME = join(repository, "packages/host-hermes/dist/node/runtime.js");
const runs = (quick: number) => ({ seed: SEED, numRuns: QUICK ? quick : 5 * quick });
const KINDS = [
  "hello",
  "events",
  "call",
  "counted",
  "cancel",
  "start",
  "result",
  "ack",
  "done",
  "ready",
  "request",
  "problem",
  "dropped",
  "log",
];
const odd = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom("tally", "noisy", "decide", "command", "error"),
);

/** Frames of a known kind whose fields are missing or wrong, cut ones, and plain noise. */
const wrongFrame = fc
  .record(
    {
      t: fc.constantFrom(...KINDS),
      id: odd,
      plugin: odd,
      events: fc.oneof(odd, fc.array(odd)),
      method: odd,
      params: odd,
      where: odd,
      message: odd,
      level: odd,
      error: odd,
      scope: odd,
    },
    { requiredKeys: ["t"] },
  )
  .map((frame) => JSON.stringify(frame));
const badLine = fc.oneof(
  { weight: 6, arbitrary: wrongFrame },
  fc.tuple(wrongFrame, fc.nat(60)).map(([line, length]) => line.slice(0, length)),
  fc.json(),
  fc.string({ unit: "binary" }),
);

async function listenTo(chunks: string[]) {
  const frames: unknown[] = [];
  const input = (async function* () {
    yield* chunks;
  })();
  return { frames, fault: await new Pipe().listen((frame) => frames.push(frame), input) };
}

describe("frames from Hermes to Node", () => {
  it("are the same however the pipe cuts them, and a torn last one is left out", async () => {
    const frames = fc.array(fc.json().map((text) => ({ t: "start", plugin: text })));
    await fc.assert(
      fc.asyncProperty(frames, fc.array(fc.nat(2000)), async (sent, cuts) => {
        const text = `${sent.map((frame) => `${JSON.stringify(frame)}\n`).join("")}{"t":"eve`;
        const edges = [0, ...cuts.toSorted((a, b) => a - b)];
        const chunks = edges.map((edge, at) => text.slice(edge, edges[at + 1]));
        expect(await listenTo(chunks)).toEqual({ frames: sent, fault: undefined });
      }),
      runs(200),
    );
  });

  it("are refused past 32 MB", async () => {
    const { fault } = await listenTo(Array(33).fill("x".repeat(1024 * 1024)));
    expect(fault).toMatch(/over 32 MB/);
  });

  it("cannot cost an earlier event, hang Node or be quoted, when they are bad", ({ hermes }) => {
    const source = { name: "tally", entry: TALLY, settings: {}, secrets: {} };
    const hello = { t: "hello", home: hermes.home, hooks: null, features: [], plugins: [source] };
    const samples = fc.sample(fc.array(badLine, { minLength: 1, maxLength: 4 }), runs(10));
    for (const [number, lines] of [...samples, ['{"t": private words}']].entries()) {
      const event = {
        plugin: "tally",
        hook: "pre_command",
        at: 1,
        monotonic: 1,
        origin: {},
        payload: { command: `a:${number}` },
      };
      const good = [hello, { t: "events", events: [event] }].map((frame) => JSON.stringify(frame));
      const input = `${[...good, ...lines].join("\n")}\n`;
      const { status, stderr } = spawnSync(process.execPath, [RUNTIME], {
        input,
        encoding: "utf8",
        timeout: 60_000,
      });
      expect(`${status} ${stderr}`, input).toMatch(
        /^0 $|^1 error: a frame could not be read; [^\n]*\n$/,
      );
      expect(stderr).not.toContain("private");
      expect(readBursts(hermes).bursts.get("a")?.length, input).toBe(number + 1);
    }
  });

  it("carry any payload whole", async ({ hermes }) => {
    await hermes.add(
      "echo",
      `${PID}, hooks: { post_tool_call: { reads: ["args"], handle: (event) => record(event.args) } }`,
    );
    hermes.start();
    const text = fc.string({
      unit: fc.oneof(
        fc.constantFrom("\n", "\u001e", "\ud800", "\u2028", "\0"),
        fc.string({ unit: "binary", maxLength: 1 }),
      ),
    });
    const payloads = fc.sample(fc.record({ text, value: fc.jsonValue() }), runs(200));
    for (const args of payloads) await hermes.fire("post_tool_call", { args });
    await nodePid(hermes);
    expect(hermes.records()).toEqual(JSON.parse(JSON.stringify(payloads)));
  });

  it("leave out and count an event that is too large or cannot be JSON, and no other", async ({
    hermes,
  }) => {
    await hermes.add(
      "echo",
      `${PID}, hooks: { post_tool_call: { reads: ["args"], handle: (event) => record(event.args.n) } }`,
    );
    hermes.start();
    for (const value of ["1", "10 ** 5000", "'x' * 2 ** 24", "2"])
      await hermes.do("evaluate", { hook: "post_tool_call", kwargs: `{"args": {"n": ${value}}}` });
    await nodePid(hermes);
    expect(hermes.records()).toEqual([1, 2]);
    expect((await hermes.do("backlog")).losses.echo.dropped).toBe(2);
  });
});

describe("frames from Node to Hermes", () => {
  it("leave the bridge working, whatever else reaches its pipe", async ({ hermes }) => {
    const noise = join(hermes.home, "noise");
    const lines = [
      ...fc.sample(badLine, runs(2000)),
      "[".repeat(200_000),
      "x".repeat(17 * 1024 * 1024),
    ];
    const bytes = fc.sample(fc.uint8Array({ maxLength: 200 }), runs(200));
    writeFileSync(
      noise,
      Buffer.concat(
        [...lines, ...bytes].flatMap((line) => [Buffer.from("\n\u001e"), Buffer.from(line)]),
      ),
    );
    await hermes.addModule(TALLY);
    await hermes.add(
      "noisy",
      `hooks: { on_session_start: { reads: [], handle() { fs.writeFileSync(1, fs.readFileSync(${JSON.stringify(noise)})); record("printed"); } } }`,
    );
    const node = await nodePid(hermes.start());
    await hermes.fire("on_session_start");
    await expect.poll(() => hermes.records(), { timeout: 60_000 }).toEqual(["printed"]);
    expect(await nodePid(hermes)).toBe(node);
    await hermes.do("burst", { name: "a", count: 100 });
    expect(await reportedRows(hermes)).toBe(100);
    await expect
      .poll(() => hermes.status()?.plugins.tally.last_fired.pre_command, { timeout: 60_000 })
      .toBeGreaterThan(0);
  });
});
