// What `npm start` shows with no arguments. It writes only to a scratch home, which it deletes.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cliPath, root, run } from "./workspace.mjs";

const THUMBS_DEMO = join(root, "packages", "thumbs-fix", "demo", "run.mjs");
const LEDGERS = {
  "stop-ledger": "/stop-log",
  "approval-ledger": "/approval-log",
  "aux-ledger": "/aux",
  "command-ledger": "/command-log",
  "error-ledger": "/errors",
  "stream-speed": "/speed",
  "voice-ledger": "/voice-log",
};

/** @type {(folder: string) => string[]} */
const recordingsIn = (folder) =>
  readdirSync(join(root, "tests", "fixtures", folder))
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => join(root, "tests", "fixtures", folder, name));

/** @type {(file: string) => number[]} */
const timesIn = (file) =>
  readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).at);

const home = mkdtempSync(join(tmpdir(), "hermes-demo-"));
process.on("exit", () => rmSync(home, { recursive: true, force: true }));

/** @type {(args: string[], stdio?: import("node:child_process").StdioOptions) => void} */
const cli = (args, stdio = "inherit") =>
  run(process.execPath, [cliPath, "--home", home, ...args], { stdio });

const names = [...Object.keys(LEDGERS), "tool-ledger", "overview"];
const plugins = names.flatMap((name) => ["--plugin", name]);
// One replay for each Hermes, because the older one needs its stops derived.
const recordings = ["hermes", "hermes-0.22"].map(recordingsIn);
console.log(
  "Hook calls recorded from Hermes 0.20 and 0.22, whose model and Telegram were mocks:\n",
);
for (const files of recordings) cli(["replay", "--quiet", ...files, ...plugins]);

const now = String(Math.ceil(Math.max(...recordings.flat().flatMap(timesIn))));
for (const [name, command] of Object.entries(LEDGERS)) {
  console.log(`\n> ${command}`);
  cli(["run", command, "--plugin", name, "--now", now]);
}

if (existsSync(THUMBS_DEMO)) {
  console.log();
  run(process.execPath, [THUMBS_DEMO], { stdio: "inherit" });
}

// Last, so that it is what stays on the screen.
for (const command of ["/turn slow 3", "/overview"]) {
  console.log(`\n> ${command}`);
  cli(["run", command, ...plugins, "--now", now]);
}

console.log(`\nTo add these plugins to your own Hermes, all or any of them:\n`);
console.log(`  npm start -- add ${names.join(" ")}`);
