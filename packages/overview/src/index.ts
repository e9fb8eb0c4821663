import { definePlugin } from "@hermes/plugin-sdk";

export default definePlugin({
  name: "overview",
  description: "All ledgers at a glance: in chat, as a digest, to the agent and in the dashboard",
  needs: ["ledgers"],
});
