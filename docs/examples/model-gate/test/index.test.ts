import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { expect, it, onTestFinished } from "vitest";
import plugin from "../src/index.ts";

it("blocks only a guest's call of a dear model", async () => {
  const host = createFakeHost({ plugins: [plugin], owners: [7] });
  onTestFinished(() => host.close());
  const call = (model: string, user_id: string) =>
    host.decide("llm_execution", { model }, { origin: { platform: "telegram", user_id } });

  expect(await call("opus", "8")).toMatchObject({ action: "block" });
  expect(await call("opus", "7")).toBeUndefined();
  expect(await call("haiku", "8")).toBeUndefined();
});
