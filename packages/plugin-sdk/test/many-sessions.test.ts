import { rmSync } from "node:fs";
import { definePlugin } from "@hermes/plugin-sdk";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from "vitest";

const sessions = Array.from({ length: 12 }, (_, index) => `s${index}`);
const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
const block = { action: "block", message: "No." } as const;

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] }));
afterEach(() => void vi.useRealTimers());

/** Each session has an event, a decision and another event, all sent at once. */
async function run(watchMs: number, decideMs: number) {
  const steps = new Map(sessions.map((id) => [id, [] as string[]]));
  const busy = { now: 0, most: 0 };
  const work = async (name: string, id: string, ms: number) => {
    steps.get(id)?.push(`${name} begins`);
    busy.most = Math.max(busy.most, ++busy.now);
    await pause(ms);
    busy.now--;
    steps.get(id)?.push(`${name} ends`);
  };
  const reads = ["session_id"];
  const plugin = definePlugin({
    name: "guard",
    description: "Blocks",
    hooks: {
      on_session_start: { reads, handle: (it) => work("start", it.session_id, watchMs) },
      post_tool_call: { reads, handle: (it) => work("post", it.session_id, watchMs) },
    },
    decisions: {
      pre_tool_call: {
        reads,
        decide: (it) => work("decide", it.session_id, decideMs).then(() => block),
      },
    },
  });
  const { dispatcher, problems, home } = createFakeHost({ plugins: [plugin] });
  onTestFinished(() => rmSync(home, { recursive: true }));
  const verdicts = sessions.map((session_id) => {
    dispatcher.emit("on_session_start", { session_id });
    const verdict = dispatcher.decide("pre_tool_call", { session_id });
    dispatcher.emit("post_tool_call", { session_id });
    return verdict;
  });
  await vi.advanceTimersByTimeAsync(60_000);
  await dispatcher.idle();
  expect(problems).toEqual([]);
  expect(await Promise.all(verdicts)).toEqual(sessions.map(() => block));
  const inOrder = ["start", "decide", "post"].flatMap((name) => [`${name} begins`, `${name} ends`]);
  expect([...steps.values()]).toEqual(sessions.map(() => inOrder));
  return busy.most;
}

it.each([0, 300])(
  "gives twelve slow sessions their verdicts, each in order (%i ms)",
  async (ms) => {
    expect(await run(ms, 400)).toBeGreaterThan(1);
  },
);

it("keeps quick handlers one at a time", async () => {
  expect(await run(5, 20)).toBe(1);
});
