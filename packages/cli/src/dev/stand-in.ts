import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type FolderOptions,
  generatePluginFolder,
  openHermesConfig,
  readGeneratedPlugin,
} from "@hermes/host-hermes";
import { logFiles, logsFolder } from "@hermes/host-hermes/logs";
import { isPluginName, PluginError } from "@hermes/plugin-sdk";
import { type PluginManifest, pluginDataDir } from "@hermes/plugin-sdk/host";
import { tryLock, writeFileAtomically } from "@hermes/plugin-sdk/storage";
import * as z from "@hermes/plugin-sdk/zod";
import { BUNDLE_ENTRY } from "../export/bundle.ts";
import { isTaken, parseJson, readSmallFile, writeFiles } from "../files.ts";
import { DEV_FOLDER } from "../home.ts";
import { installedHooks } from "../host-hooks.ts";
import { commitWithLists, enabledIds, pluginsSection } from "../install/enablement.ts";
import { pluginFolder } from "../install/installed.ts";
import { inTransaction, removeIfEmpty, type Transaction } from "../install/transaction.ts";
import { tell } from "../terminal.ts";
import { statusInHermes } from "./running.ts";

// While `dev` runs, its build stands in plugins/<name>. What was there waits in DEV_FOLDER, beside
// a note of all that must be undone, so that any later command can undo it after a kill.

/** The bridge looks at a plugin's files once a second, and its old version then stops. */
const TAKE_UP_MS = 2500;
const DECLARATION = "bridge.json";
const NOTE = "note.json";

const noteSchema = z.object({
  version: z.literal(1),
  name: z.string().refine(isPluginName),
  wasEnabled: z.boolean(),
  /** False if its data folder is of this run alone. */
  keepsData: z.boolean(),
});

export interface Version {
  manifest: PluginManifest;
  code: string;
  map: string;
}

const originalIn = (home: string): string => join(home, DEV_FOLDER, "original");

function filesOf(
  { manifest, code, map }: Version,
  knownHooks: FolderOptions["knownHooks"],
): Map<string, string> {
  const options = { manifest, packageName: manifest.name, version: "0.0.0-dev", knownHooks };
  return new Map([
    [`${BUNDLE_ENTRY}.map`, map],
    [BUNDLE_ENTRY, code],
    ...generatePluginFolder({ ...options, entry: BUNDLE_ENTRY }),
  ]);
}

/** Writes what differs, then the declaration, on which a running Hermes takes it all up. */
async function rewrite(folder: string, files: Map<string, string>): Promise<void> {
  const declaration = files.get(DECLARATION) ?? "";
  files.delete(DECLARATION);
  for (const [path, text] of files) {
    const file = join(folder, path);
    if (!isTaken(file)) writeFiles(folder, [[path, text]]);
    else if (readFileSync(file, "utf8") !== text) await writeFileAtomically(file, text);
  }
  await writeFileAtomically(join(folder, DECLARATION), declaration);
}

/** Puts the first version in place, and returns a function that puts a later one there. */
export async function standIn(
  home: string,
  first: Version,
): Promise<(next: Version) => Promise<void>> {
  const { name, userFiles } = first.manifest;
  const folder = pluginFolder(home, name);
  const knownHooks = installedHooks(home);
  await inTransaction(home, async (transaction) => {
    const config = await openHermesConfig(home).read();
    const wasEnabled = enabledIds(config).includes(name);
    const isInstalled = isTaken(folder);
    if (isInstalled && !readGeneratedPlugin(folder)) {
      throw new PluginError("refused", `${folder} holds another plugin; rename yours`);
    }
    if ([pluginsSection(config).disabled].flat().includes(name)) {
      throw new PluginError("refused", `${name} is disabled; run: hermes plugins enable ${name}`);
    }
    const data = pluginDataDir(home, name);
    const keepsData = isInstalled || isTaken(data) || userFiles.length > 0;
    const [draft, papers] = [join(transaction.work, "plugin"), join(transaction.work, "papers")];
    writeFiles(draft, filesOf(first, knownHooks));
    writeFiles(papers, [[NOTE, JSON.stringify({ version: 1, name, wasEnabled, keepsData })]]);
    transaction.move(papers, join(home, DEV_FOLDER));
    if (isInstalled) transaction.move(folder, originalIn(home));
    transaction.move(draft, folder);
    if (wasEnabled) await transaction.commit();
    else await commitWithLists(home, transaction, { enable: [name] });
    if (isInstalled) tell(`It stands in for the installed ${name} until you stop.`);
    tell(keepsData ? `It uses the real data in ${data}.` : `${data} is deleted when you stop.`);
  });
  return (next) => rewrite(folder, filesOf(next, knownHooks));
}

/** Hermes cannot unload a plugin, so it is given a version that asks for nothing. */
async function silence(folder: string): Promise<void> {
  const generated = readGeneratedPlugin(folder);
  if (!generated) return;
  const { contract, name, description } = generated.manifest;
  const idle = {
    contract,
    name,
    description,
    needs: [],
    observers: [],
    decisions: [],
    secrets: {},
  };
  const rest = { commands: [], schedules: [], settings: {}, startsWithHost: undefined };
  const manifest = { ...generated.manifest, ...idle, ...rest };
  const code = `export default ${JSON.stringify(idle)};\n`;
  await rewrite(folder, filesOf({ manifest, code, map: "" }, undefined));
  await sleep(TAKE_UP_MS);
}

/** Undoes `standIn`, whichever process did it. Call it with the lock. */
export function standDown(home: string): Promise<void> {
  const undo = async (transaction: Transaction): Promise<void> => {
    const file = join(home, DEV_FOLDER, NOTE);
    const text = readSmallFile(file);
    if (text === undefined) return;
    const fix = `move ${originalIn(home)}, if it is there, back into plugins/, then delete ${DEV_FOLDER}`;
    const { name, wasEnabled, keepsData } = parseJson(text, noteSchema, file, fix);
    const folder = pluginFolder(home, name);
    const wasInstalled = isTaken(originalIn(home));
    const isLoaded = !wasInstalled && statusInHermes(home, name).length > 0;
    if (isLoaded) await silence(folder);
    transaction.replace(folder, originalIn(home));
    transaction.delete(join(home, DEV_FOLDER));
    if (!keepsData) transaction.delete(pluginDataDir(home, name));
    for (const log of wasInstalled ? [] : logFiles(logsFolder(home), name)) transaction.delete(log);
    if (wasEnabled) await transaction.commit();
    else await commitWithLists(home, transaction, { forget: [name] });
    for (const parent of [join(home, "plugins"), join(home, "plugin-data"), logsFolder(home)]) {
      removeIfEmpty(parent);
    }
    if (wasInstalled) tell(`The installed ${name} is back in place.`);
    else
      tell(
        `${name} is out of ${home} again.${isLoaded ? " Hermes lists it until it restarts." : ""}`,
      );
  };
  // The transaction first undoes a `standIn` that was cut short.
  return inTransaction(home, undo, { isCleaningUp: true });
}

/** Takes the lock that a running `dev` holds, and returns the way to release it. */
export function lockForDev(home: string): () => void {
  const lock = tryLock(join(home, `${DEV_FOLDER}.lock`));
  if (lock.held) return lock.release;
  const holder = lock.holderPid ? ` as process ${lock.holderPid}` : "";
  throw new PluginError("locked", `dev is running in ${home}${holder}; stop it first`);
}

/** Puts right what a killed `dev` left. Throws `locked` if that one is still running. */
export async function recoverFromDev(home: string): Promise<void> {
  const release = lockForDev(home);
  tell("Putting right what an earlier dev left behind.");
  await standDown(home).finally(release);
}
