import { definePlugin, type Plugin } from "@hermes/plugin-sdk";
import { queryLedgerTool } from "@hermes/plugin-sdk/ledger";
import { reportPage } from "@hermes/report/tab";
import { overview } from "./command.ts";
import { digest, noteDelivery } from "./digest.ts";
import { settings, state } from "./settings.ts";

const plugin: Plugin = definePlugin({
  name: "overview",
  description: "All ledgers at a glance: in chat, as a digest, to the agent and in the dashboard",
  privacy: {
    stores: ["The time of the last digest."],
    sends: [
      "A digest of every ledger to an owner's direct chat, or to digest_to: on Mondays at 9:00 unless digest says otherwise. It can name jobs and people, and makes no model call.",
      "To your model, when the agent calls query_ledger: a ledger's table, as far as the person whom it answers may see it.",
    ],
  },
  needs: ["ledgers", "send"],
  settings,
  state,
  commands: { overview },
  tools: { query_ledger: queryLedgerTool },
  schedules: { digest },
  delivered: noteDelivery,
  page: reportPage("Overview"),
});

export default plugin;
