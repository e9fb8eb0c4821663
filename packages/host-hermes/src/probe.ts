import { accessSync, constants, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { HostFeature } from "@hermes/plugin-sdk";
import { readUpTo } from "@hermes/plugin-sdk/storage";

const LARGEST_SOURCE_BYTES = 2 * 1024 * 1024;
const LARGEST_LAUNCHER_BYTES = 16 * 1024;

/** The user's Hermes, as far as its files tell. */
export interface HermesInstall {
  bin: string;
  version?: string | undefined;
  /** Its `VALID_HOOKS`. Absent if its source was not found. */
  hooks?: string[] | undefined;
  /** The folder that holds its `hermes_cli` and `gateway`. */
  source?: string | undefined;
}

function orElse<T>(fallback: T, read: () => T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

function textOf(file: string, limitBytes = LARGEST_SOURCE_BYTES): string {
  return orElse("", () => readUpTo(file, limitBytes)?.toString() ?? "");
}

function entriesOf(folder: string): string[] {
  return orElse([], () => readdirSync(folder).map((name) => join(folder, name)));
}

/** The program `name` on PATH. A name with a folder in it is only checked. */
export function findProgram(name: string, env: NodeJS.ProcessEnv): string | undefined {
  const suffixes = process.platform === "win32" ? [".exe", ".cmd", ""] : [""];
  const folders =
    basename(name) === name ? (env.PATH ?? "").split(delimiter).filter(Boolean) : [""];
  return folders
    .flatMap((folder) => suffixes.map((suffix) => join(folder, name + suffix)))
    .find((path) =>
      orElse(false, () => {
        accessSync(path, constants.X_OK);
        return statSync(path).isFile();
      }),
    );
}

/** The folders that may hold `hermes_cli`, for a program in a virtualenv or a checkout. */
function sourceFoldersOf(program: string): string[] {
  const prefix = dirname(dirname(program));
  const libraries = [
    ...entriesOf(join(prefix, "lib")).map((python) => join(python, "site-packages")),
    join(prefix, "Lib", "site-packages"),
  ];
  // An editable install leaves the source in a checkout, often the one around the virtualenv.
  const checkouts = libraries
    .flatMap(entriesOf)
    .filter((path) => basename(path).startsWith("hermes_agent"))
    .flatMap((path) =>
      orElse([], () => [fileURLToPath(JSON.parse(textOf(join(path, "direct_url.json"))).url)]),
    );
  return [...libraries, ...checkouts, program, dirname(program), prefix, dirname(prefix)];
}

/** A launcher script names the real program, its interpreter or its source by an absolute path. */
function programsBehind(bin: string): string[] {
  const script = textOf(bin, LARGEST_LAUNCHER_BYTES);
  const named = script.matchAll(/"(\/[^"\n]+)"|'(\/[^'\n]+)'|(?:^#!|[\s=])(\/[^\s"']+)/g);
  return [
    orElse(bin, () => realpathSync(bin)),
    ...[...named].map((match) => match.slice(1).join("")),
  ];
}

function hooksIn(folder: string): string[] | undefined {
  const source = textOf(join(folder, "hermes_cli", "plugins.py")).replace(/#.*/g, "");
  const body = /^VALID_HOOKS\b[^=\n]*=\s*(?:frozenset\(\s*)?\{([^}]*)\}/m.exec(source)?.[1] ?? "";
  // A set that is partly computed would make us deny hooks that Hermes has.
  if (!/^(?:[\s,]|["']\w+["'])+$/.test(body)) return undefined;
  return body.match(/\w+/g) ?? undefined;
}

function versionIn(folder: string): string | undefined {
  return [
    /"baseVersion":\s*"([\w.+-]+)"/.exec(textOf(join(folder, "install-stamp.json"))),
    /^__version__\s*=\s*"([\w.+-]+)"/m.exec(textOf(join(folder, "hermes_cli", "__init__.py"))),
    ...entriesOf(folder).map((path) =>
      /^hermes_agent\w*-([\w.+]+)\.dist-info$/.exec(basename(path)),
    ),
    /^version\s*=\s*"([\w.+-]+)"/m.exec(textOf(join(folder, "pyproject.toml"))),
  ]
    .map((match) => match?.[1])
    .find((version) => version !== undefined && version !== "0.0.0");
}

/**
 * Finds Hermes by `HERMES_BIN` or on PATH and reads its installed source. It is never run,
 * because starting it can repair its install, migrate a home or go online.
 */
export function probeHermes(env: NodeJS.ProcessEnv = process.env): HermesInstall | undefined {
  const bin = findProgram(env.HERMES_BIN || "hermes", env);
  if (bin === undefined) return undefined;
  const source = programsBehind(bin)
    .flatMap(sourceFoldersOf)
    .find((folder) => textOf(join(folder, "hermes_cli", "plugins.py")) !== "");
  return source ? { bin, version: versionIn(source), hooks: hooksIn(source), source } : { bin };
}

/** What the gateway in that source folder cannot do with its configuration. */
export function configurationLimitsIn(source: string | undefined): HostFeature[] {
  if (source === undefined) return [];
  const lacks = (word: string, ...files: string[]): boolean => {
    const code = files.map((file) => textOf(join(source, "gateway", file))).join("");
    return code !== "" && !code.includes(word);
  };
  return [
    ...(lacks("expand_env", "config.py", "config_loader.py") ? (["literal_config"] as const) : []),
    ...(lacks("toolsets", "platforms/webhook.py") ? (["shared_toolsets"] as const) : []),
  ];
}
