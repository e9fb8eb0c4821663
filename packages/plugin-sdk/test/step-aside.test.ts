import { definePlugin } from "@hermes/plugin-sdk";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { expect, it } from "vitest";

it("lets a later decision overtake one that stepped aside", async () => {
  const order: string[] = [];
  let release = () => {};
  const plugin = definePlugin({
    name: "patient",
    description: "Waits in one decision for the next.",
    decisions: {
      pre_llm_call: {
        reads: ["user_message"],
        async decide({ user_message = "" }, ctx) {
          if (user_message === "slow") {
            ctx.stepAside();
            await new Promise<void>((resolve) => {
              release = resolve;
            });
          }
          order.push(user_message);
          release();
          return { context: user_message };
        },
      },
    },
  });
  const host = createFakeHost({ plugins: [plugin] });
  const verdicts = await Promise.all(
    ["slow", "quick"].map((user_message) => host.decide("pre_llm_call", { user_message })),
  );
  expect(order).toEqual(["quick", "slow"]);
  expect(verdicts).toEqual([{ context: "slow" }, { context: "quick" }]);
  await host.close();
});
