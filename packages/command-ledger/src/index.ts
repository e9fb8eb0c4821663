import { cutText } from "@hermes/plugin-sdk";
import { count, defineLedger, distinct, field, latest, share } from "@hermes/plugin-sdk/ledger";

const COMMAND = "command-log";

const bare = (name = ""): string => cutText(name.trim().replace(/^\/+/, ""), 60);

export default defineLedger({
  name: "command-ledger",
  description: "Records which slash commands are used, without their arguments",
  privacy: {
    stores: [
      "One row per slash command: time, its name and alias, platform and a hash of the session key. No arguments or user ids.",
    ],
  },
  command: COMMAND,
  file: "commands.jsonl",
  title: "Slash commands",
  noun: "command",
  row: {
    session: field.hash(),
    surface: field.text(20, "unknown"),
    platform: field.text(40, "unknown"),
    command: field.text(60, "unknown"),
    alias: field.text(60),
  },
  record: {
    pre_command: {
      reads: ["session_key", "surface", "platform", "command", "alias_used"],
      row(event) {
        const command = bare(event.command);
        if (command === COMMAND) return undefined;
        const alias = bare(event.alias_used).toLowerCase();
        return {
          session: event.session_key,
          surface: bare(event.surface),
          platform: bare(event.platform),
          command,
          alias: alias === command ? "" : alias,
        };
      },
    },
  },
  session: "session",
  groups: { commands: (row) => `/${row.command}`, platforms: "platform", surfaces: "surface" },
  metrics: {
    uses: { of: count(), meaning: "Slash commands sent" },
    share: { of: share(), meaning: "Their share of all commands" },
    sessions: { of: distinct("session"), meaning: "Sessions with a command" },
    last_used: { of: latest(), meaning: "The latest command" },
  },
  headline: ["uses"],
  footer:
    "The gateway reports built-in and plugin commands sent between turns; the CLI only built-in ones.",
  recent: {
    command: (row) => `/${row.command}`,
    "typed as": (row) => row.alias && `/${row.alias}`,
    platform: "platform",
  },
});
