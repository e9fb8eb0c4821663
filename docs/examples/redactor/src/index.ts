import { definePlugin } from "@hermes/plugin-sdk";

export default definePlugin({
  name: "redactor",
  description: "Hides API keys in tool results",
  decisions: {
    transform_tool_result: {
      reads: ["result"],
      gate: { message: "This result could not be checked for keys, so it is withheld." },
      decide: ({ result }) => result?.replace(/(?<=^|\W|\\[nrt])sk-[\w-]{8,}/g, "[key]"),
    },
  },
});
