import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { driverIn, STORE_VARIABLE } from "@hermes/host-hermes";
import { pluginDataDir } from "@hermes/plugin-sdk/host";
import { type SharedStore, SPOOL_FOLDER } from "@hermes/plugin-sdk/storage";
import { namesIn } from "../files.ts";
import { sharedStoreOf } from "../home-store.ts";
import type { Invocation } from "../invocation.ts";
import { copyRecordOf } from "../store/copy-record.ts";
import { counted } from "../terminal.ts";
import { type Finding, note, ok, problem, problemFrom } from "./findings.ts";

export interface StoreReport {
  findings: Finding[];
  /** What holds the plugins' data. `away` if that cannot be read now. */
  store: SharedStore | "files" | "away";
}

function countSpooled(home: string, plugins: readonly string[]): number {
  return plugins
    .flatMap((plugin) => namesIn(join(pluginDataDir(home, plugin), SPOOL_FOLDER)))
    .filter((name) => name.endsWith(".json")).length;
}

function hasRowsSince(folder: string, time: number): boolean {
  return namesIn(folder)
    .filter((name) => name.endsWith(".jsonl"))
    .some((name) => statSync(join(folder, name)).mtimeMs / 1000 > time);
}

async function checkLeftBehind(
  invocation: Invocation,
  store: SharedStore,
  plugins: readonly string[],
): Promise<Finding[]> {
  const { home } = invocation;
  const copied = (await copyRecordOf(store, home).read()).plugins;
  const left = plugins.filter((name) => hasRowsSince(pluginDataDir(home, name), copied[name] ?? 0));
  if (left.length === 0) return [];
  const text = `this home's files hold rows of ${left.join(", ")} that reports may not show`;
  return [note(text, invocation.suggest("store copy in"))];
}

function describe({ place, instance, keepDays }: SharedStore): Finding {
  const kept = keepDays === undefined ? "for ever" : `for ${counted(keepDays, "day")}`;
  return ok(`data is shared through ${place}, as the instance ${instance}; rows are kept ${kept}`);
}

/** Which store the home has chosen, whether it answers, and what waits for it. */
export async function checkStore(
  invocation: Invocation,
  plugins: readonly string[],
): Promise<StoreReport> {
  const { home } = invocation;
  const spooled = countSpooled(home, plugins);
  const waiting = `${spooled} ${spooled === 1 ? "batch of rows waits" : "batches of rows wait"} on this disk`;
  const findings: Finding[] = [];
  let store: SharedStore | undefined;
  try {
    store = await sharedStoreOf(home);
    if (!store) {
      const fix = `set ${STORE_VARIABLE} again and run ${invocation.suggest("store copy out")}`;
      if (spooled > 0) findings.push(problem(`${waiting} for a database`, fix));
      return { findings, store: "files" };
    }
    if (!existsSync(driverIn(home))) {
      const text = `${STORE_VARIABLE} is set, but Hermes lacks its driver and writes to files`;
      findings.push(problem(text, invocation.suggest("store install")));
    }
    await store.check();
    findings.push(describe(store), ...(await checkLeftBehind(invocation, store, plugins)));
    if (spooled > 0) findings.push(note(`${waiting}, until Hermes or a report sends them`));
    return { findings, store };
  } catch (error) {
    const meanwhile = store
      ? `meanwhile rows are spooled (${waiting}), and caps go by the last known sums`
      : "meanwhile Hermes writes to this home's files";
    return { findings: [...findings, problemFrom(error), note(meanwhile)], store: "away" };
  }
}
