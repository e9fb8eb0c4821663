import { definePlugin } from "@hermes/plugin-sdk";
import { asPlugin, describePlugin, systemClock } from "@hermes/plugin-sdk/host";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { afterEach, expect, it, onTestFinished, vi } from "vitest";

const named = { name: "slip", description: "An author's slip" };
const handle = () => undefined;

afterEach(() => void vi.useRealTimers());

it.each([
  [{ decision: {} }, 'a plugin has no key "decision"; did you mean decisions?'],
  [{ colour: "red" }, 'a plugin has no key "colour"; use one of name,'],
  [{ hooks: { post_lm_call: { reads: [], handle } } }, "did you mean post_llm_call?"],
  [{ hooks: { post_tool_call: { reads: [], tool: ["a"], handle } } }, "did you mean tools?"],
  [{ commands: { a: { description: "", owneronly: true, run: handle } } }, "mean ownerOnly?"],
  [{ privacy: { store: [] } }, "did you mean stores?"],
])("refuses %j", (slip, message) => {
  expect(() => definePlugin({ ...named, ...slip })).toThrow(message);
});

it("takes a package's own keys, and a CommonJS build's exports", () => {
  const plugin = definePlugin({ ...named, version: "1.0.0" });
  expect(asPlugin({ __esModule: true, default: plugin })).toBe(plugin);
});

it("waits out a timer of more than 24.8 days", () => {
  vi.useFakeTimers();
  const fired = vi.fn();
  systemClock.after(60 * 86_400, fired);
  vi.advanceTimersByTime(60 * 86_400_000 - 1);
  expect(fired).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  expect(fired).toHaveBeenCalledOnce();
});

it("runs slow handlers one at a time, and says so when it leaves a stuck one behind", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const steps: string[] = [];
  const wait = async ({ model }) => {
    steps.push(`start ${model}`);
    await new Promise((resolve) => setTimeout(resolve, Number(model) * 1000));
    steps.push(`end ${model}`);
  };
  const hooks = { on_session_start: { reads: ["model"], handle: wait } };
  const host = createFakeHost({ plugins: [definePlugin({ ...named, hooks })] });
  onTestFinished(() => host.close());
  for (const model of ["20", "90", "1"]) host.dispatcher.emit("on_session_start", { model });
  await vi.advanceTimersByTimeAsync(79_000);
  expect([steps, host.problems]).toEqual([["start 20", "end 20", "start 90"], []]);
  await vi.advanceTimersByTimeAsync(40_000);
  expect(steps.slice(3)).toEqual(["start 1", "end 1", "end 90"]);
  expect(host.problems).toMatchObject([{ message: expect.stringContaining("for a minute") }]);
});

it("has every host watch for the start from which first text is counted", () => {
  const hooks = { on_stream_delta: { reads: [], firstText: true, handle } };
  const { observers } = describePlugin(definePlugin({ ...named, hooks }));
  expect(observers.map(({ hook }) => hook)).toEqual(["on_stream_delta", "on_stream_start"]);
});
