import { readFileSync } from "node:fs";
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

const resultsIn = async (host) =>
  JSON.parse(await host.command("/speed all recent", { format: "json" }))
    .rows.map(({ result }) => result)
    .reverse();

it.each([
  ["stop-mid-turn", ["stopped"]],
  ["new-mid-turn", ["stopped"]],
  ["message-mid-turn", ["stopped", "ok"]],
  ["provider-429", ["failed", "ok"]],
  ["provider-400", ["failed"]],
])("tells a stop from a failure in Hermes' recorded %s", async (name, results) => {
  const file = new URL(`../../../tests/fixtures/hermes/${name}.jsonl`, import.meta.url);
  const calls = readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const host = hostFor(plugin, { now: calls[0].at });
  for (const { at, hook, kwargs } of calls) {
    if (!plugin.observers.some((each) => each.hook === hook)) continue;
    await host.setTime(at);
    await host.emit(hook, kwargs);
  }
  expect(await resultsIn(host)).toEqual(results);
  const [{ failed }] = JSON.parse(await host.command("/speed", { format: "json" })).rows;
  expect(failed).toBe(results.filter((result) => result === "failed").length);
});

it("believes a host that says the user stopped it, and not a stop long after a failure", async () => {
  const host = hostFor(plugin);
  for (const ending of [{ interrupted: true, error: "stopped" }, { error: "503" }]) {
    await host.emit("on_stream_start", stream);
    await host.emit("on_stream_end", { ...stream, ...ending });
  }
  await host.advance(5);
  await host.emit("on_session_end", { ...stream, interrupted: true });
  expect(await resultsIn(host)).toEqual(["stopped", "failed"]);
  expect(await host.command("/speed")).toContain("Users stopped 1 stream");
});
