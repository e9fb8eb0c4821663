import { definePlugin } from "@hermes/plugin-sdk";

export default definePlugin({
  name: "model-gate",
  description: "Keeps the dearest models for owners",
  decisions: {
    llm_execution: {
      reads: ["model"],
      async decide({ model }, ctx) {
        if (!model?.includes("opus") || (await ctx.owners.includes())) return undefined;
        return { action: "block", message: "That model is for owners. Pick another with /model." };
      },
    },
  },
});
