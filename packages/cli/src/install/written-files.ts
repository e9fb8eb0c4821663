import { OUTBOX_FILE, STATE_FILE } from "@hermes/plugin-sdk/host";

// Paths are relative to a plugin's data folder, with `/` between names and after a folder's.

const literal = (text: string): string => text.replace(/[^\w-]/g, "\\$&");

/** A lock is a folder of claims. */
const lock = (path: string): string => `${path}/(?:\\d+-\\w+-\\w*-\\w+)?`;

/** A folder, and files in it that are replaced atomically, with their locks and unfinished copies. */
function stored(folder: string, name: string): string[] {
  return [folder, folder + name, `${folder}\\.${name}\\.tmp`, lock(`${folder}${name}\\.lock`)];
}

function ledgerFiles(file: string): string[] {
  const stem = literal(file.replace(/\.jsonl$/, ""));
  const segment = "\\d{6,12}\\.(?:jsonl|\\d+\\.\\d+-\\d+\\.jsonl\\.gz|\\d+\\.dropped)";
  return [
    literal(file),
    `history/(?:${stem}\\.(?:tmp|${segment}))?`,
    lock(`\\.${stem}(?:\\.history)?\\.lock`),
  ];
}

const BY_THE_SDK = [
  ...stored("", literal(STATE_FILE)),
  ...stored("", literal(OUTBOX_FILE)),
  ...stored("turns/", "(?:[0-9a-f]{24}|scheduled)\\.json"),
  lock(`${literal(OUTBOX_FILE)}\\.sending`),
  "\\.resume",
];

const BY_OUR_PLUGINS = new Map([
  [
    "thumbs-fix",
    [
      ...stored("", "repairs\\.json"),
      ...stored("snapshots/", "[0-9a-f]{64}\\.md"),
      lock("work\\.lock"),
    ],
  ],
  [
    "github-mentions",
    [
      ...stored("(?:activity|watch(?:/(?:requests|threads|nudges))?)/", "\\w+\\.json"),
      lock("(?:watch/worker|bot-[^/]+)\\.lock"),
    ],
  ],
]);

/** Matches the paths that a plugin is known to write. */
export function writtenBy(plugin: string, ledgerFile: string | undefined): RegExp {
  const patterns = [
    ...BY_THE_SDK,
    ...(BY_OUR_PLUGINS.get(plugin) ?? []),
    ...(ledgerFile ? ledgerFiles(ledgerFile) : []),
  ];
  return new RegExp(`^(?:${patterns.join("|")})$`);
}
