import { statSync } from "node:fs";
import { join } from "node:path";
import { readGeneratedPlugin } from "@hermes/host-hermes";
import { PluginError } from "@hermes/plugin-sdk";
import { disclose, type HookManifest, pluginDataDir } from "@hermes/plugin-sdk/host";
import { choosePlugins } from "../choose-plugins.ts";
import { bundle } from "../export/bundle.ts";
import { writeBundledPlugin } from "../export/folder.ts";
import { isTaken, MEGABYTE, namesIn, writeFiles } from "../files.ts";
import { installedHooks, lackedHooks } from "../host-hooks.ts";
import { commitWithLists } from "../install/enablement.ts";
import { pluginFolder } from "../install/installed.ts";
import { inTransaction, type Transaction } from "../install/transaction.ts";
import type { Invocation } from "../invocation.ts";
import { ownPackage } from "../packages/own-packages.ts";
import { parseChoice, planHooks } from "../record/plan.ts";
import type { RecordingPlan } from "../recorder.ts";
import { confirm, PROGRAM, print, RESTART, tell } from "../terminal.ts";

const RECORDER = "hook-recorder";
const DEFAULT_HOURS = 24;
const MOST_HOURS = 720;
/** Half of what `replay` reads. */
const LARGEST_MB = 64;

/** Whether the home has the recorder. Another plugin of that name is never touched. */
function hasRecorder(home: string): boolean {
  const folder = pluginFolder(home, RECORDER);
  if (!isTaken(folder)) return false;
  if (readGeneratedPlugin(folder)?.packageName === ownPackage().manifest.name) return true;
  throw new PluginError("refused", `${folder} was not written by record; move it away first`);
}

function listRecordings(invocation: Invocation): void {
  const folder = pluginDataDir(invocation.home, RECORDER);
  const files = namesIn(folder).filter((name) => name.endsWith(".jsonl"));
  for (const file of files.map((name) => join(folder, name))) {
    print(`${file}  ${Math.ceil(statSync(file).size / 1024)} KB`);
  }
  tell(
    files.length > 0
      ? `Recordings stay until you delete them. Use one with: ${PROGRAM} replay <file> --plugin <name or folder>`
      : "Nothing has been recorded.",
  );
}

function status(invocation: Invocation): void {
  const { home } = invocation;
  const recorder = hasRecorder(home) && readGeneratedPlugin(pluginFolder(home, RECORDER));
  if (recorder) print(`${disclose(recorder.manifest)}\n`);
  tell(
    recorder
      ? `Stop with: ${invocation.suggest("record --stop")}`
      : `Not recording. Start with: ${invocation.suggest("record <hook>…")}`,
  );
  listRecordings(invocation);
}

async function stop(invocation: Invocation): Promise<void> {
  const { home } = invocation;
  const wasRecording = await inTransaction(home, async (transaction) => {
    if (!hasRecorder(home)) return false;
    transaction.delete(pluginFolder(home, RECORDER));
    await commitWithLists(home, transaction, { forget: [RECORDER] });
    return true;
  });
  tell(wasRecording ? "Stopped recording." : "Not recording.");
  listRecordings(invocation);
}

async function makePlan(invocation: Invocation): Promise<RecordingPlan> {
  const hours = Number(invocation.get("hours") ?? DEFAULT_HOURS);
  if (!(hours > 0 && hours <= MOST_HOURS)) {
    throw new PluginError("usage", `--hours takes a number above 0, up to ${MOST_HOURS}`);
  }
  const choices: HookManifest[] = invocation.operands.map(parseChoice);
  for (const { manifest } of invocation.has("plugin") ? await choosePlugins(invocation) : []) {
    choices.push(...manifest.observers, ...manifest.decisions);
  }
  if (choices.length === 0) throw new PluginError("usage", "name at least one hook to record");
  const now = new Date();
  const until = new Date(now.getTime() + hours * 3_600_000);
  const file = `${now.toISOString().replace(/[:.]/g, "-")}.jsonl`;
  const keepsText = invocation.has("text");
  return {
    name: RECORDER,
    file,
    hooks: planHooks(choices, keepsText),
    until: until.getTime() / 1000,
    largestBytes: LARGEST_MB * MEGABYTE,
    stores: [
      `Each call's time, the fields above, and its chat, user and session ids, in ${file}.`,
      keepsText
        ? "Fields marked * are kept word for word, from every chat of this profile."
        : "Text is masked: only its length is kept. Tool arguments, histories and paths are left out.",
      `It records until ${until.toISOString()} or ${LARGEST_MB} MB. The file stays until you delete it.`,
    ],
  };
}

async function start(
  invocation: Invocation,
  plan: RecordingPlan,
  transaction: Transaction,
): Promise<void> {
  const { home } = invocation;
  const { folder, manifest: own } = ownPackage();
  if (hasRecorder(home)) tell("This ends the recording that is set up now; its file stays.");
  const source = `import { createRecorder } from ${JSON.stringify(join(folder, "dist", "recorder.js"))};
export default createRecorder(${JSON.stringify(plan)}, new URL(import.meta.url));\n`;
  writeFiles(transaction.work, [["recording.mjs", source]]);
  const draft = pluginFolder(transaction.work, RECORDER);
  const knownHooks = installedHooks(home);
  const manifest = await writeBundledPlugin(
    draft,
    await bundle(join(transaction.work, "recording.mjs"), RECORDER),
    { packageName: own.name, version: own.version, knownHooks },
  );
  print(`${disclose(manifest)}\n`);
  const lacked = lackedHooks(manifest, knownHooks).join(", ");
  if (lacked) tell(`Your Hermes never fires ${lacked}, so that will not be recorded.`);
  if (!invocation.has("yes")) await confirm(`Record this in ${home}?`);
  transaction.replace(pluginFolder(home, RECORDER), draft);
  await commitWithLists(home, transaction, { enable: [RECORDER] });
  print(`Recording to ${join(pluginDataDir(home, RECORDER), plan.file)}`);
  tell(`It begins when Hermes restarts: ${invocation.withHome(RESTART)}`);
  tell(`Stop it at once with: ${invocation.suggest("record --stop")}`);
}

export async function run(invocation: Invocation): Promise<number> {
  const isStart =
    invocation.operands.length > 0 ||
    ["plugin", "text", "hours"].some((option) => invocation.has(option));
  if (invocation.has("stop")) {
    if (isStart) throw new PluginError("usage", "record --stop takes nothing else");
    await stop(invocation);
  } else if (isStart) {
    const plan = await makePlan(invocation);
    await inTransaction(invocation.home, (transaction) => start(invocation, plan, transaction));
  } else status(invocation);
  return 0;
}
