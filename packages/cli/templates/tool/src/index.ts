import { randomInt } from "node:crypto";
import { definePlugin } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";

export default definePlugin({
  name: "my-tool",
  description: "Lets the agent roll dice",
  tools: {
    roll_dice: {
      description: "Rolls fair dice. Use it whenever the user wants a random number.",
      input: z.object({
        count: z.number().int().min(1).max(100).default(1).describe("How many dice"),
        sides: z.number().int().min(2).max(1000).default(6).describe("The sides of each"),
      }),
      run({ count, sides }) {
        const rolls = Array.from({ length: count }, () => randomInt(1, sides + 1));
        return { rolls, total: rolls.reduce((sum, roll) => sum + roll) };
      },
    },
  },
});
