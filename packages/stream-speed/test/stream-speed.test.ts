import { expect, it } from "vitest";
import { hostFor, storedRows } from "../../plugin-sdk/test/ledger/python-parity.ts";
import plugin from "../src/index.ts";

const stream = { session_id: "s", turn_id: "t", iteration: 1 };
const EVENTS = {
  start: ["on_stream_start", {}],
  text: ["on_stream_delta", { delta: "Hi" }],
  thought: ["on_stream_delta", { delta: "Hm", kind: "reasoning" }],
  end: ["on_stream_end", { final_text: "Hi", finished: true }],
  fail: ["on_stream_end", { final_text: "", error: "lost" }],
};

it.each([
  ["start@1 thought@1.2 text@1.5 text@1.7 end@2", [[0.5, 1]]],
  ["text@0.99 start@1 end@2", [[0, 1]]],
  ["start@1 end@2 text@2.1", [[1.1, 1]]],
  ["start@1 end@2", [[null, 1]]],
  [
    "start@1 end@2 text@3 start@4 text@4.5 end@5",
    [
      [null, 1],
      [0.5, 1],
    ],
  ],
  [
    "start@1 fail@2 text@2.01 start@3 text@3.5 end@4",
    [
      [null, 1],
      [0.5, 1],
    ],
  ],
  [
    "start@1 end@2 start@2.1 text@2.2 end@3.1",
    [
      [null, 1],
      [0.1, 1],
    ],
  ],
  ["start@1 text@1.1 start@2 text@2.5 end@3", [[0.5, 1]]],
  ["text@1 end@2 start@60 text@60.5 end@61", [[0.5, 1]]],
  ["text@1 start@60 text@60.5 end@61", [[0.5, 1]]],
])("times %s", async (script, timings) => {
  const host = hostFor(plugin, { now: 0 });
  for (const [name, at] of script.split(" ").map((step) => step.split("@"))) {
    await host.setTime(Number(at));
    await host.emit(EVENTS[name][0], { ...stream, ...EVENTS[name][1] });
  }
  await host.restart();
  expect(storedRows(host, plugin).map((row) => [row.ttft_s, row.duration_s])).toEqual(timings);
});

it("forgets the oldest of more than 256 open streams", async () => {
  const host = hostFor(plugin);
  for (let iteration = 0; iteration <= 256; iteration++)
    await host.emit("on_stream_start", { iteration });
  for (const iteration of [0, 1]) await host.emit("on_stream_end", { iteration });
  expect(storedRows(host, plugin).map((row) => row.iteration)).toEqual([1]);
});
