import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { expect, it, onTestFinished } from "vitest";
import ledger from "../src/index.ts";

it("counts messages and turns", async () => {
  const host = createFakeHost({ plugins: [ledger] });
  onTestFinished(() => host.close());
  const say = (turn_id: string, text: string) =>
    host.emit("on_interim_message", { session_id: "s", turn_id, text, model: "m", iteration: 1 });

  await say("1", "Looking.");
  await say("1", "Found it.");
  await say("2", "One moment.");
  await host.advance(120);

  expect(await host.command("/interim-log")).toMatch(/m +3 +2 +1\.5 +9 +2m ago/);
  expect(await host.command("/interim-log recent")).toMatch(/2m ago +m +unknown +1 +11 +no/);
  expect(host.problems).toEqual([]);
});
