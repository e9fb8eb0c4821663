import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { PluginError } from "@hermes/plugin-sdk";
import { disclose } from "@hermes/plugin-sdk/host";
import { sourceIn, watchSource } from "../dev/compile.ts";
import { showFeed } from "../dev/feed.ts";
import { lockForDev, standDown, standIn, type Version } from "../dev/stand-in.ts";
import { isTaken, writeFiles } from "../files.ts";
import { DEV_FOLDER, profileOf, userPath } from "../home.ts";
import { inspect } from "../inspect.ts";
import type { Invocation } from "../invocation.ts";
import { ownPackage } from "../packages/own-packages.ts";
import { readRecording } from "../recording.ts";
import { interruption, PROGRAM, tell } from "../terminal.ts";

interface Workplace {
  invocation: Invocation;
  source: string;
  /** Holds the version that is being tried, as `index.mjs`. */
  scratch: string;
  signal: AbortSignal;
}

const builtFile = (name: string): string => join(ownPackage().folder, "dist", name);

/** Hands `use` each saved version that compiles and loads, and shows why any other does not. */
function eachGoodVersion(
  { source, scratch, signal }: Workplace,
  wrapper: string | undefined,
  use: (version: Version) => Promise<void>,
): Promise<void> {
  let name: string | undefined;
  const refuse = (...faults: (string | undefined)[]): void => {
    const next = name ? "The last good version stays." : "Waiting for you to save a correction.";
    tell([...faults, next].filter(Boolean).join("\n"));
  };
  return watchSource({ source, wrapper }, signal, async (compiled) => {
    if ("faults" in compiled) return refuse(compiled.faults);
    writeFiles(
      scratch,
      Object.entries({ "index.mjs": compiled.code, "index.mjs.map": compiled.map }),
    );
    const [[, inspection] = []] = await inspect([
      { entry: join(scratch, "index.mjs"), label: source },
    ]);
    if (!inspection?.loads) return refuse(inspection?.reason, inspection?.stack);
    const { manifest } = inspection;
    if (name && name !== manifest.name) return refuse(`To rename ${name}, start dev again.`);
    if (!name) tell(disclose(manifest));
    await use({ ...compiled, manifest });
    tell(`${name ? "Reloaded" : "Loaded"} ${manifest.name}.`);
    name = manifest.name;
  });
}

/** Each version is replayed by a process of its own, in a fresh home. */
async function againstRecordings(place: Workplace, files: readonly string[]): Promise<void> {
  const { invocation, scratch } = place;
  for (const file of files) readRecording(file);
  tell("This shows all that the plugin reads from the recording, with any message text.");
  const options = ["--events", "--quiet", "--profile", profileOf(invocation.home).name];
  const args = ["replay", ...files, ...options, "--plugin", join(scratch, "index.mjs")];
  const env = { ...process.env, HERMES_HOME: invocation.home, TMPDIR: scratch, TEMP: scratch };
  let replay: ChildProcess | undefined;
  const endReplay = async (): Promise<void> => {
    if (replay?.kill("SIGKILL")) await once(replay, "exit");
  };
  await eachGoodVersion(place, undefined, async () => {
    await endReplay();
    replay = spawn(process.execPath, [builtFile("bin.js"), ...args], { env, stdio: "inherit" });
  }).finally(endReplay);
}

async function againstHermes(place: Workplace): Promise<void> {
  const { invocation, source } = place;
  const { home } = invocation;
  if (!isTaken(home)) {
    throw new PluginError(
      "usage",
      `there is no Hermes home at ${home}; pass --home, or use a recording: ${PROGRAM} dev --replay <file>`,
    );
  }
  const traces = join(home, DEV_FOLDER, "trace");
  const wrapper = `import { tracedInto } from ${JSON.stringify(pathToFileURL(builtFile("tracer.js")))};
import * as exported from ${JSON.stringify(source)};
export default tracedInto(${JSON.stringify(traces)}, exported, ${JSON.stringify(source)});`;
  const release = lockForDev(home);
  tell(
    `This shows all that the plugin reads, with message text from every chat of ${home}. That is kept in ${traces} until you stop with Ctrl+C.`,
  );
  const ended = new AbortController();
  const signal = AbortSignal.any([place.signal, ended.signal]);
  let replace: ((next: Version) => Promise<void>) | undefined;
  let feed: Promise<void> | undefined;
  try {
    await eachGoodVersion({ ...place, signal }, wrapper, async (version) => {
      if (replace) return replace(version);
      const watched = { name: version.manifest.name, traces, since: Date.now() / 1000 };
      replace = await standIn(home, version);
      feed = showFeed(invocation, watched, signal);
      feed.catch(() => ended.abort());
    });
  } finally {
    ended.abort();
    await Promise.allSettled([feed]);
    await standDown(home).finally(release);
  }
  await feed;
}

export async function run(invocation: Invocation): Promise<number> {
  const source = sourceIn(userPath(invocation.operands[0] ?? "."));
  const signal = interruption();
  // Closing the terminal is an ordinary way to stop.
  process.once("SIGHUP", () => process.emit("SIGINT"));
  process.stderr.on("error", () => undefined);
  const scratch = mkdtempSync(join(tmpdir(), "hermes-dev-"));
  const place = { invocation, source, scratch, signal };
  try {
    if (invocation.has("replay")) await againstRecordings(place, invocation.all("replay"));
    else await againstHermes(place);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return 0;
}
