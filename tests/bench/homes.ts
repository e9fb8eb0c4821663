import { builds, Hermes } from "../hosts/support/index.ts";
import { pluginNames } from "../hosts/support/plugins.ts";
import { fillLedger, LEDGERS, type LedgerCommand } from "./rows.ts";

export const build = builds.find((each) => each.has("post_auxiliary_call"));
if (!build) throw new Error("The benchmark needs a Hermes with post_auxiliary_call, such as 0.22.");

const opened = new Map<string, Promise<Hermes>>();

async function open(plugins: string[], rows: number): Promise<Hermes> {
  const hermes = await new Hermes(build).open({ plugins, start: false });
  if (rows === 0) return hermes;
  for (const command of Object.keys(LEDGERS))
    await fillLedger(hermes.home.path, command as LedgerCommand, rows);
  return hermes;
}

/** A scratch Hermes, made once for each `purpose`, whose stop and aux ledgers hold `rows` rows. */
export function homeFor(
  purpose: string,
  { plugins = pluginNames, rows = 0 } = {},
): Promise<Hermes> {
  if (!opened.has(purpose)) opened.set(purpose, open(plugins, rows));
  return opened.get(purpose);
}

export const homeWithRows = (rows: number): Promise<Hermes> => homeFor(`${rows} rows`, { rows });

export async function closeHomes(): Promise<void> {
  for (const hermes of opened.values()) await (await hermes).close();
}
