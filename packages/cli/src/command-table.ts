import type { Invocation, Option } from "./invocation.ts";

export interface BuiltIn {
  /** What follows the command's name, as help shows it. */
  operands: string;
  /** The least and the most operands that it takes. */
  count: readonly [number, number];
  summary: string;
  options?: Record<string, Option>;
  /** `changed`: it installs or removes plugins. `unused`: it needs no Hermes home. */
  home?: "changed" | "unused";
  /** `run` returns the exit code, or throws a `PluginError`. */
  load(): Promise<{ run(invocation: Invocation): Promise<number> }>;
}

export const HOME_OPTIONS: Record<string, Option> = {
  home: { value: "DIR", help: "The Hermes home (default: HERMES_HOME, else Hermes' own default)" },
  profile: { value: "NAME", help: "A Hermes profile of that home" },
  help: { short: "h", help: "Show help" },
};

export const plugin: Option = {
  value: "NAME|FOLDER",
  multiple: true,
  help: "Use this plugin instead of the installed ones; repeatable, never downloaded",
};

const yes: Option = { short: "y", help: "Ask nothing" };
const now: Option = { value: "SECONDS", help: "Take this epoch time as the present" };
const tz: Option = { value: "ZONE", help: "Show times in this IANA time zone" };

export const COMMANDS: Record<string, BuiltIn> = {
  add: {
    operands: "<name, npm spec, folder or tarball>…",
    count: [1, Infinity],
    summary: "Show what plugins do, then install and enable them",
    options: {
      yes,
      replace: { help: "Set aside a Python plugin that is in the way, and keep using its data" },
    },
    home: "changed",
    load: () => import("./commands/add.ts"),
  },
  remove: {
    operands: "<name>…",
    count: [1, Infinity],
    summary: "Take plugins out of Hermes; their data stays",
    options: { yes, purge: { help: "Delete their data too, except files that may be your own" } },
    home: "changed",
    load: () => import("./commands/remove.ts"),
  },
  update: {
    operands: "[name…]",
    count: [0, Infinity],
    summary: "Install plugins again from where they came",
    options: { yes },
    home: "changed",
    load: () => import("./commands/update.ts"),
  },
  list: {
    operands: "",
    count: [0, 0],
    summary: "Show the installed plugins",
    options: { json: { help: "Print JSON" } },
    load: () => import("./commands/list.ts"),
  },
  doctor: {
    operands: "[name…]",
    count: [0, Infinity],
    summary: "Check each plugin, and say how to fix what is wrong",
    load: () => import("./commands/doctor.ts"),
  },
  logs: {
    operands: "[plugin]",
    count: [0, 1],
    summary: "Show what plugins logged, printed and threw inside Hermes",
    options: {
      follow: { short: "f", help: "Go on showing new lines" },
      lines: { short: "n", value: "COUNT", help: "Start with this many (default: 200)" },
    },
    load: () => import("./commands/logs.ts"),
  },
  config: {
    operands: "[plugin] [key] [value]",
    count: [0, 3],
    summary: "List settings with their defaults, read one, or check and set one",
    options: { unset: { help: "Remove the setting, so that its default applies" }, plugin },
    load: () => import("./commands/config.ts"),
  },
  run: {
    operands: '"/command [arguments]"',
    count: [1, Infinity],
    summary: "Run a slash command outside chat",
    options: {
      json: { help: "Print JSON" },
      csv: { help: "Print CSV" },
      now,
      tz,
      plugin,
    },
    load: () => import("./commands/run.ts"),
  },
  report: {
    operands: "[7d|today|2026-06|all] [days|weeks|months]",
    count: [0, Infinity],
    summary: "Show all ledgers at once, against the previous period",
    options: {
      html: { value: "FILE", help: "Write a self-contained page with charts" },
      json: { help: "Print JSON" },
      "all-profiles": { help: "Cover every profile of the home" },
      now,
      tz,
      plugin,
    },
    load: () => import("./commands/report.ts"),
  },
  store: {
    operands: "copy in | copy out | install",
    count: [0, Infinity],
    summary: "Copy data into or out of the database in HERMES_PLUGINS_STORE, or install its driver",
    options: { plugin },
    load: () => import("./commands/store.ts"),
  },
  replay: {
    operands: "<file>…",
    count: [1, Infinity],
    summary: "Feed recorded hook calls to plugins, in a scratch home unless --home is given",
    options: {
      plugin,
      events: { help: "Show each event and log line too, with any message text" },
      quiet: { help: "Leave out the hints" },
    },
    load: () => import("./commands/replay.ts"),
  },
  telegram: {
    operands: "",
    count: [0, 0],
    summary: "Run a Telegram assistant without Hermes; the token comes from TELEGRAM_BOT_TOKEN",
    options: {
      allow: { value: "USER_ID", multiple: true, help: "Who may use it; required, repeatable" },
      model: { value: "NAME", help: "The model; required" },
      "model-url": {
        value: "URL",
        help: "An OpenAI-compatible base URL; required. Its key comes from OPENAI_API_KEY",
      },
      "speech-model": { value: "NAME", help: "The model for voice notes (default: whisper-1)" },
      "speech-url": {
        value: "URL",
        help: "Its base URL (default: --model-url). Its key comes from SPEECH_API_KEY",
      },
      "api-root": { value: "URL", help: "Another Bot API server" },
      "require-mention": { help: "In groups, answer only mentions and replies" },
      plugin,
    },
    load: () => import("./commands/telegram.ts"),
  },
  mcp: {
    operands: "",
    count: [0, 0],
    summary: "Serve the plugins' tools and ledgers to an MCP client, over stdio",
    options: { plugin },
    load: () => import("./commands/mcp.ts"),
  },
  new: {
    operands: "<name>",
    count: [1, 1],
    summary: "Scaffold a package in ./<name>, with a test, a README and a build",
    options: { kind: { value: "ledger|plugin|tool", help: "What it is (default: ledger)" } },
    home: "unused",
    load: () => import("./commands/new.ts"),
  },
  dev: {
    operands: "[folder]",
    count: [0, 1],
    summary: "Run a plugin's source in Hermes, reload it on save, and show all that it does",
    options: {
      replay: { value: "FILE", multiple: true, help: "Use this recording instead of Hermes" },
    },
    load: () => import("./commands/dev.ts"),
  },
  record: {
    operands: "[hook or hook.field…]",
    count: [0, Infinity],
    summary: "Save your Hermes' hook calls for replay; alone, show what is being recorded",
    options: {
      plugin: { ...plugin, help: "Record the hooks and fields that this plugin reads; repeatable" },
      text: { help: "Keep what was said, word for word, instead of masking it" },
      hours: { value: "HOURS", help: "Stop by itself after this long (default: 24)" },
      stop: { help: "Stop now; the recordings stay" },
      yes,
    },
    load: () => import("./commands/record.ts"),
  },
  pack: {
    operands: "<name>…",
    count: [1, Infinity],
    summary: "Write tarballs of our packages for a project of your own",
    options: { out: { value: "DIR", help: "Where they go (default: here)" } },
    home: "unused",
    load: () => import("./commands/pack.ts"),
  },
  export: {
    operands: "<name or folder> <dir>",
    count: [2, 2],
    summary: 'Write a plugin with its libraries, for "hermes plugins install" and the catalog',
    load: () => import("./commands/export.ts"),
  },
};
