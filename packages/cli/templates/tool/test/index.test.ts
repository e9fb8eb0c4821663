import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { expect, it, onTestFinished } from "vitest";
import plugin from "../src/index.ts";

it("rolls dice, and tells the model of wrong arguments", async () => {
  const host = createFakeHost({ plugins: [plugin] });
  onTestFinished(() => host.close());

  const { rolls, total } = JSON.parse(await host.tool("roll_dice", { count: 2 }));
  expect(rolls.join()).toMatch(/^[1-6],[1-6]$/);
  expect(total).toBe(rolls[0] + rolls[1]);
  expect(await host.tool("roll_dice", { sides: 1 })).toContain("Wrong arguments");
  expect(host.problems).toEqual([]);
});
