import { constants, type Stats } from "node:fs";
import { access, chown, readFile, readlink, realpath, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { type HostConfig, PluginError } from "@hermes/plugin-sdk";
import {
  storageError,
  systemErrorCode,
  withLock,
  writeFileAtomically,
} from "@hermes/plugin-sdk/storage";
import { editYaml, type SpelledChange, spellingAt } from "./edit.ts";
import { type ParsedYaml, parseYaml, type RepeatedKey, YamlFault } from "./parse.ts";

const LARGEST_CONFIG_BYTES = 2 * 1024 * 1024;
const BOM = "\ufeff";

interface Snapshot {
  bom: string;
  parsed: ParsedYaml;
  /** Absent if there is no file. */
  stats?: Stats;
}

function explaining<T>(describe: (fault: string) => string, advice: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof YamlFault)) throw error;
    throw new PluginError("refused", describe(error.message), { advice });
  }
}

function decode(bytes: Buffer | undefined): string {
  if (!bytes) throw new YamlFault("it is over 2 MB");
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new YamlFault("it is not saved as UTF-8");
  }
}

async function load(file: string): Promise<Snapshot> {
  let stats: Stats;
  let bytes: Buffer | undefined;
  try {
    stats = await stat(file);
    if (stats.size <= LARGEST_CONFIG_BYTES) bytes = await readFile(file);
  } catch (error) {
    if (systemErrorCode(error) === "ENOENT") return { bom: "", parsed: parseYaml("") };
    throw storageError("read", file, error);
  }
  return explaining(
    (fault) => `cannot read ${file}: ${fault}. It was left as it is`,
    "correct it and try again",
    () => {
      const text = decode(bytes);
      const bom = text.startsWith(BOM) ? BOM : "";
      return { bom, parsed: parseYaml(text.slice(bom.length)), stats };
    },
  );
}

/** Writing to the link's own path would replace the link with a file. */
async function followLinks(file: string): Promise<string> {
  return realpath(file).catch(async () =>
    resolve(dirname(file), await readlink(file).catch(() => file)),
  );
}

async function save(file: string, text: string, stats: Stats | undefined): Promise<void> {
  const target = await followLinks(file);
  try {
    // A rename would get past a file that was made read-only on purpose.
    if (stats) await access(target, constants.W_OK);
    await writeFileAtomically(target, text, { mode: stats && stats.mode & 0o777, locked: true });
  } catch (error) {
    // A file that is mounted into a container by itself cannot be renamed over.
    if (systemErrorCode((error as Error).cause) !== "EBUSY") {
      throw storageError("write", target, error);
    }
    await writeFile(target, text);
  }
  // Only root can have changed the owner, and only root can change it back.
  if (stats) await chown(target, stats.uid, stats.gid).catch(() => undefined);
}

async function change(file: string, changes: readonly SpelledChange[]): Promise<void> {
  // Hermes does not take our lock, so start again if it wrote while we worked.
  for (let tries = 0; tries < 5; tries++) {
    const { bom, parsed, stats } = await load(file);
    const text = explaining(
      (fault) => `cannot edit ${file}: ${fault}. It was left as it is`,
      "change that and try again",
      () => editYaml(parsed, changes),
    );
    if (text === parsed.text) return;
    const now = await stat(file).catch(() => undefined);
    if (now?.mtimeMs === stats?.mtimeMs) return save(file, bom + text, stats);
  }
  throw new PluginError("locked", `another program keeps writing ${file}; try again later`);
}

export interface HermesConfig extends HostConfig {
  change(changes: readonly SpelledChange[]): Promise<void>;
  /** The file's values, with what only its text can tell. */
  examine(): Promise<{
    value: Record<string, unknown>;
    repeatedKeys: RepeatedKey[];
    spellingAt(path: readonly string[]): string | undefined;
  }>;
}

/** A value as it would be read after a key's colon, such as `[a, b]`. */
export function parseConfigValue(text: string): unknown {
  return explaining(
    (fault) => `${text} is not valid YAML: ${fault}`,
    "write a list as [a, b] and a mapping as {key: value}",
    () => parseYaml(`value: ${text}`).value.value,
  );
}

/** A home's `config.yaml`. Changes keep every other byte, or are refused with the file untouched. */
export function openHermesConfig(home: string): HermesConfig {
  const file = join(home, "config.yaml");
  const parent = dirname(resolve(home));
  return {
    defaultProfile: basename(parent) === "profiles" ? openHermesConfig(dirname(parent)) : undefined,
    read: async () => (await load(file)).parsed.value,
    async examine() {
      const { parsed } = await load(file);
      return { ...parsed, spellingAt: (path) => spellingAt(parsed, path) };
    },
    change: (changes) =>
      withLock(join(home, ".hermes-plugins-config.lock"), () => change(file, changes)),
  };
}
