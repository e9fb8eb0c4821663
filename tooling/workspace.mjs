// Installs and builds the workspace with nothing but Node and npm. It writes to stderr only.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { availableParallelism } from "node:os";
import { basename, delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = dirname(dirname(fileURLToPath(import.meta.url)));
export const cliPath = join(root, "packages", "cli", "dist", "bin.js");

const STAMPS = join(root, "node_modules", ".cache", "bootstrap");
const NOT_BUILD_INPUT = /^(?:node_modules|test|__pycache__|\..*|README\.md|CHANGELOG\.md)$/;
const BUILD_SETTINGS = [
  "pnpm-lock.yaml",
  "tsconfig.base.json",
  "tsconfig.json",
  "tooling/tsconfig.types.json",
  "tooling/tsup.ts",
];
// npm and pnpm are batch files on Windows, and only a shell runs those.
const shell = process.platform === "win32";

/** @type {(message: string, status?: number) => never} */
export const fail = (message, status = 1) => {
  console.error(message);
  process.exit(status);
};

/**
 * Runs a program in the root, with its output on stderr, and exits if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function run(program, args, options = {}) {
  const words = shell ? args.map((word) => `"${word}"`) : args;
  const { status, error } = spawnSync(shell ? `"${program}"` : program, words, {
    cwd: root,
    stdio: ["ignore", 2, 2],
    shell,
    ...options,
  });
  if (status !== 0) {
    fail(
      `"${[program, ...args].join(" ")}" failed${error ? `: ${error.message}` : ""}`,
      status ?? 1,
    );
  }
}

/** Makes sure that `pnpm` on PATH is the pinned one, fetching it into `.cache` if need be. */
export function providePnpm() {
  const pinned = JSON.parse(readFileSync(join(root, "package.json"), "utf8")).packageManager;
  const version = pinned.split("@")[1];
  const folder = join(root, ".cache", `pnpm-${version}`);
  const programs = join(folder, "node_modules", ".bin");
  if (!process.env.PATH?.includes(programs)) {
    process.env.PATH = programs + delimiter + process.env.PATH;
  }
  const env = { ...process.env, COREPACK_ENABLE_NETWORK: "0" };
  const found = spawnSync("pnpm", ["--version"], { cwd: root, env, shell, encoding: "utf8" });
  if (found.stdout?.trim() === version) return;
  console.error(`Fetching ${pinned}…`);
  mkdirSync(folder, { recursive: true });
  const quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  run("npm", ["install", pinned, "--prefix", folder, "--global=false", ...quiet]);
}

/** @returns {string[]} */
export function packageFolders() {
  const packages = join(root, "packages");
  return readdirSync(packages)
    .map((name) => join(packages, name))
    .filter((folder) => existsSync(join(folder, "package.json")));
}

/** @type {(path: string) => string[]} */
const filesUnder = (path) =>
  statSync(path).isDirectory()
    ? readdirSync(path)
        .filter((name) => !NOT_BUILD_INPUT.test(name))
        .flatMap((name) => filesUnder(join(path, name)))
    : [path];

/** @type {(files: string[]) => string} */
const fingerprint = (files) => {
  const hash = createHash("sha256");
  for (const file of files) {
    const stats = statSync(file, { throwIfNoEntry: false });
    hash.update(`${file} ${stats?.size} ${stats?.mtimeMs}\n`);
  }
  return hash.digest("hex");
};

/** @type {(name: string, files: string[]) => boolean} */
const isStamped = (name, files) =>
  existsSync(join(STAMPS, name)) && readFileSync(join(STAMPS, name), "utf8") === fingerprint(files);

/** @type {(name: string, files: string[]) => void} */
const stamp = (name, files) => {
  mkdirSync(STAMPS, { recursive: true });
  writeFileSync(join(STAMPS, name), fingerprint(files));
};

function install() {
  const manifests = [root, join(root, "tests"), ...packageFolders()].map((folder) =>
    join(folder, "package.json"),
  );
  const inputs = [...manifests, join(root, "pnpm-lock.yaml"), join(root, "pnpm-workspace.yaml")];
  if (isStamped("install", inputs)) return;
  providePnpm();
  console.error("Installing…");
  // The tools are dev dependencies, which NODE_ENV=production would leave out.
  const flags = ["--prod=false", "--config.confirm-modules-purge=false", "--loglevel=error"];
  run("pnpm", ["install", "--frozen-lockfile", ...flags]);
  stamp("install", inputs);
}

function bundle() {
  // A build from turbo's cache would leave them beside code that they no longer describe.
  const outputs = packageFolders().map((folder) => join(folder, "dist"));
  for (const file of outputs.filter(existsSync).flatMap(filesUnder)) {
    if (file.endsWith(".d.ts")) rmSync(file);
  }
  providePnpm();
  const env = { ...process.env, TURBO_TELEMETRY_DISABLED: "1" };
  const concurrency = `--concurrency=${availableParallelism()}`;
  run("pnpm", ["--silent", "run", "build:code", concurrency], { env });
}

/**
 * One file for each source file, so no type lives under a bundler's hashed name. One compiler run
 * for all packages is several times faster than a run for each.
 */
function writeDeclarations() {
  const staged = join(root, ".cache", "types");
  rmSync(staged, { recursive: true, force: true });
  run(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tooling/tsconfig.types.json"]);
  for (const folder of packageFolders()) {
    const written = join(staged, basename(folder), "src");
    if (existsSync(written)) cpSync(written, join(folder, "dist"), { recursive: true });
  }
}

/** @param {boolean} types */
function build(types) {
  // The outputs count too, so a `dist` that was deleted or built another way is built again.
  const files = () => [
    ...BUILD_SETTINGS.map((file) => join(root, file)),
    ...packageFolders().flatMap(filesUnder),
  ];
  const current = files();
  if (isStamped("build-with-types", current) || (!types && isStamped("build", current))) return;
  console.error("Building…");
  bundle();
  if (types) writeDeclarations();
  stamp(types ? "build-with-types" : "build", files());
}

/**
 * Does nothing when nothing changed. Running the code needs no types, so they are optional.
 * @param {{ types?: boolean }} [options]
 */
export function bootstrap({ types = false } = {}) {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    fail(`Hermes Plugins needs Node 20.19 or later, and this is ${process.version}.`);
  }
  process.env.HERMES_PLUGINS_BOOTSTRAP = "1";
  install();
  build(types);
  delete process.env.HERMES_PLUGINS_BOOTSTRAP;
}
