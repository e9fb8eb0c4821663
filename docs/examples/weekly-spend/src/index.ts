import { definePlugin } from "@hermes/plugin-sdk";

export default definePlugin({
  name: "weekly-spend",
  description: "Sends the owner last week's spend on Mondays",
  needs: ["ledgers", "send"],
  schedules: {
    monday: {
      cron: "0 8 * * 1",
      async run(ctx) {
        const [to] = await ctx.owners.chats();
        const { text } = await ctx.ledgers.ask("usage-ledger", "7d models", { format: "chat" });
        if (to) await ctx.outbox.add({ to, text });
      },
    },
  },
});
