// Installs the pinned Hermes builds. Plain JavaScript: it runs before anything is built.
import { spawn, spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../../../", import.meta.url));
export const cache = resolve(process.env.HERMES_TEST_CACHE || join(root, ".cache", "hermes"));
const chosenPython = process.env.HERMES_TEST_PYTHON;
const pinned = JSON.parse(readFileSync(new URL("./builds.json", import.meta.url), "utf8"));

/** Returns the `hermes` executable of each selected build, installing those that are missing. */
export async function installBuilds() {
  if (process.env.HERMES_BIN) {
    const bin = resolve(process.env.HERMES_BIN);
    if (!existsSync(bin)) throw new Error(`HERMES_BIN names ${bin}, which does not exist.`);
    return [bin];
  }
  return Promise.all(selectBuilds(process.env.HERMES_VERSIONS ?? "").map(install));
}

function selectBuilds(list) {
  const wanted = list.split(/[\s,]+/).filter(Boolean);
  const matches = (build, prefix) => `${build.version}.`.startsWith(`${prefix}.`);
  const unknown = wanted.find((prefix) => !pinned.some((build) => matches(build, prefix)));
  if (unknown) {
    const versions = pinned.map((build) => build.version).join(", ");
    throw new Error(`HERMES_VERSIONS names ${unknown}. The pinned builds are ${versions}.`);
  }
  return pinned.filter((build) => !wanted.length || wanted.some((each) => matches(build, each)));
}

async function install({ version, requirements }) {
  const folder = join(cache, version);
  const stamp = join(folder, "installed.txt");
  // A virtualenv cannot be moved, so its path is part of what was installed.
  const contents = [folder, ...requirements, chosenPython].filter(Boolean).join("\n");
  const ready = () => existsSync(stamp) && readFileSync(stamp, "utf8") === contents;
  if (!ready()) {
    await withLock(`${folder}.lock`, async () => {
      if (ready()) return;
      console.error(`Installing Hermes ${version} into ${folder}`);
      rmSync(folder, { recursive: true, force: true });
      await run(chosenPython || findPython(), ["-m", "venv", folder]);
      // Wheels only, so that installing runs no package's code. pip compiles the bytecode.
      const flags = ["--quiet", "--disable-pip-version-check", "--only-binary=:all:", "--compile"];
      await run(join(folder, "bin", "python"), ["-m", "pip", "install", ...flags, ...requirements]);
      writeFileSync(stamp, contents);
    });
  }
  installGuard(folder);
  return join(folder, "bin", "hermes");
}

/** Hermes clears PYTHONPATH for some of its children, so the virtualenv loads the guard too. */
function installGuard(folder) {
  const [python] = readdirSync(join(folder, "lib"));
  const source = (name) => readFileSync(new URL(`./guard/${name}`, import.meta.url), "utf8");
  const files = {
    "fresh_threads.py": source("fresh_threads.py"),
    "loopback_guard.py": source("sitecustomize.py"),
    "loopback_guard.pth": "import loopback_guard\n",
  };
  for (const [name, text] of Object.entries(files)) {
    const path = join(folder, "lib", python, "site-packages", name);
    if (existsSync(path) && readFileSync(path, "utf8") === text) continue;
    writeFileSync(`${path}.${process.pid}`, text);
    renameSync(`${path}.${process.pid}`, path);
  }
}

function findPython() {
  const check = "import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))";
  const found = ["python3", "python3.13", "python3.12", "python3.11"].find(
    (name) => spawnSync(name, ["-c", check]).status === 0,
  );
  if (!found) throw new Error("Hermes needs Python 3.11 to 3.13: put one on PATH as python3.");
  return found;
}

async function withLock(path, work) {
  mkdirSync(cache, { recursive: true });
  for (;;) {
    try {
      writeFileSync(path, String(process.pid), { flag: "wx" });
      break;
    } catch (error) {
      if (error.code !== "EEXIST") throw error;
      if (holderIsGone(path)) rmSync(path, { force: true });
      await sleep(500);
    }
  }
  try {
    await work();
  } finally {
    rmSync(path, { force: true });
  }
}

function holderIsGone(path) {
  try {
    const pid = Number(readFileSync(path, "utf8"));
    if (pid > 0) process.kill(pid, 0);
    return false;
  } catch (error) {
    return error.code === "ESRCH";
  }
}

function run(command, args) {
  return new Promise((done, fail) => {
    const child = spawn(command, args, { stdio: ["ignore", 2, 2] });
    child.on("error", fail);
    child.on("close", (code) =>
      code === 0 ? done() : fail(new Error(`${command} ${args.join(" ")} exited with ${code}.`)),
    );
  });
}
