import { STORE_VARIABLE } from "@hermes/host-hermes";
import { errorMessage, type Plugin, PluginError } from "@hermes/plugin-sdk";
import { pluginDataDir } from "@hermes/plugin-sdk/host";
import { ledgerOf } from "@hermes/plugin-sdk/ledger";
import {
  DOCUMENTS,
  fileStore,
  type PluginStore,
  type SharedStore,
} from "@hermes/plugin-sdk/storage";
import { choosePlugins } from "../choose-plugins.ts";
import { sharedStoreOf } from "../home-store.ts";
import type { Invocation } from "../invocation.ts";
import { counted, print, printable, tell } from "../terminal.ts";
import { copyDocument } from "./copy-document.ts";
import { type CopyRecord, copyRecordOf } from "./copy-record.ts";
import { copyRows } from "./copy-rows.ts";

export type Direction = "in" | "out";

/** Notices are left out, since they are about the store that was in use. */
const SDK_DOCUMENTS = Object.values(DOCUMENTS);

interface Ends {
  source: PluginStore;
  target: PluginStore;
}

async function copyLedger(plugin: Plugin, { source, target }: Ends): Promise<string[]> {
  const name = ledgerOf(plugin)?.file.replace(/\.jsonl$/, "");
  if (name === undefined) return [];
  const { added, present, unreadable, damaged } = await copyRows(
    source.rows(name),
    target.rows(name),
  );
  return [
    `copied ${counted(added, "row")}${present > 0 ? `, ${present} already there` : ""}`,
    ...(unreadable > 0 ? [`left ${counted(unreadable, "unreadable line")}`] : []),
    ...damaged.map((place) => `left ${place}, which is damaged`),
  ];
}

async function copyDocuments(plugin: Plugin, ends: Ends, record: CopyRecord): Promise<string[]> {
  const results: string[] = [];
  for (const name of [...SDK_DOCUMENTS, ...(plugin.documents ?? [])]) {
    const target = ends.target.document(name);
    const outcome = await copyDocument(ends.source.document(name), target, record);
    if (outcome === "copied") results.push(`copied ${name}`);
    if (outcome === "kept") {
      results.push(`kept ${target.place}, which differs; to replace it, remove it and copy again`);
    }
  }
  return results;
}

async function copyPlugin(
  plugin: Plugin,
  home: string,
  database: SharedStore,
  direction: Direction,
): Promise<string[]> {
  const files = fileStore(home).forPlugin(plugin.name);
  // A reading sends the spool first. Rows that are being copied in have no need of one.
  const spooling = database.forPlugin(plugin.name, pluginDataDir(home, plugin.name));
  const ends =
    direction === "in"
      ? { source: files, target: database.forPlugin(plugin.name) }
      : { source: spooling, target: files };
  const record = copyRecordOf(database, home);
  const results = [
    ...(await copyLedger(plugin, ends)),
    ...(await copyDocuments(plugin, ends, record)),
  ];
  await record.update(({ plugins }) => {
    plugins[plugin.name] = Date.now() / 1000;
  });
  return results;
}

/** Copies the plugins' data from the home's files into the database, or out of it. */
export async function copyStore(invocation: Invocation, direction: Direction): Promise<number> {
  const { home } = invocation;
  const database = await sharedStoreOf(home);
  if (!database) {
    throw new PluginError(
      "usage",
      `${STORE_VARIABLE} is not set; put the database's URL in it, in the environment or in the home's .env`,
    );
  }
  const choices = await choosePlugins(invocation);
  if (choices.length === 0) {
    throw new PluginError("usage", `no plugins are installed in ${home}; name one with --plugin`);
  }
  await database.check();
  // Two copies at once would each add the rows that both found missing.
  const lease = await database.forPlugin("_copies").lease("copy");
  if (!lease) throw new PluginError("locked", "another store copy is running; let it finish");
  const places = [home, database.place];
  tell(`Copying from ${(direction === "in" ? places : places.reverse()).join(" to ")}`);
  let failures = 0;
  try {
    for (const { manifest, load } of choices) {
      try {
        const results = await copyPlugin(await load(), home, database, direction);
        for (const result of results.length > 0 ? results : ["nothing to copy"]) {
          print(printable(`${manifest.name}: ${result}`));
        }
      } catch (error) {
        failures++;
        tell(`${manifest.name}: ${errorMessage(error)}`);
      }
    }
  } finally {
    await lease.release();
  }
  if (failures > 0) tell("The copy is incomplete. Running it again adds only what is missing.");
  return failures > 0 ? 1 : 0;
}
