import { statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { PluginError } from "@hermes/plugin-sdk";
import { defaultHome } from "@hermes/plugin-sdk/host";
import { namesIn, readSmallFile } from "./files.ts";
import { shellWord } from "./terminal.ts";

/** In a home while `dev` runs there, and after it was killed. */
export const DEV_FOLDER = ".hermes-plugins-dev";

const PROFILE_NAME = /^[a-z0-9][a-z0-9_-]{0,63}$/;

/** An absolute path. A shell leaves `~` alone in `--home=~/x` and in quotes. */
export function userPath(path: string, base = "."): string {
  return resolve(
    base,
    path.replace(/^~(?=$|[/\\])/, () => homedir()),
  );
}

function profileHome(root: string, profile: string): string {
  const name = profile.toLowerCase();
  if (name === "default") return root;
  const advice = (): string =>
    `pass --profile with one of: ${allProfiles(root)
      .map((each) => each.name)
      .join(", ")}`;
  if (!PROFILE_NAME.test(name)) {
    throw new PluginError("usage", `"${profile}" is no profile name; ${advice()}`);
  }
  const home = join(root, "profiles", name);
  if (!statSync(home, { throwIfNoEntry: false })) {
    throw new PluginError("failed", `there is no profile at ${home}; ${advice()}`);
  }
  return home;
}

export interface Profile {
  name: string;
  home: string;
}

function activeProfile(root: string): string | undefined {
  return readSmallFile(join(root, "active_profile"))?.trim();
}

function rootOf(home: string): string {
  return basename(dirname(home)) === "profiles" ? dirname(dirname(home)) : home;
}

export function profileOf(home: string): Profile {
  return { name: basename(dirname(home)) === "profiles" ? basename(home) : "default", home };
}

/** The default profile and every named one, from the home of any of them. */
export function allProfiles(home: string): Profile[] {
  const root = rootOf(home);
  const named = namesIn(join(root, "profiles"))
    .filter((name) => PROFILE_NAME.test(name) && name !== "default")
    .map((name) => ({ name, home: join(root, "profiles", name) }))
    .filter((each) => statSync(each.home, { throwIfNoEntry: false })?.isDirectory());
  return [{ name: "default", home: root }, ...named];
}

/** Picks the home as Hermes does, which follows `hermes profile use` unless told otherwise. */
export function resolveHome(
  given: string | undefined,
  profile: string | undefined,
  env: NodeJS.ProcessEnv = process.env,
): string {
  const home = given === undefined ? defaultHome(env) : userPath(given);
  if (statSync(home, { throwIfNoEntry: false })?.isDirectory() === false) {
    throw new PluginError("usage", `${home} is a file; give the folder that holds config.yaml`);
  }
  const root = rootOf(home);
  if (profile !== undefined) return profileHome(root, profile);
  if (given !== undefined || root !== home) return home;
  const active = activeProfile(home);
  return active ? profileHome(home, active) : home;
}

/** How a `hermes` command must start to act on `home`. */
export function hermesFor(home: string, env: NodeJS.ProcessEnv = process.env): string {
  const [root, usual, { name }] = [rootOf(home), defaultHome(env), profileOf(home)];
  // Given a root, Hermes follows `hermes profile use`.
  const active = home === root && activeProfile(root);
  const hermes = active && active !== "default" ? "hermes -p default" : "hermes";
  if (home === usual) return hermes;
  if (root === rootOf(usual)) return `hermes -p ${shellWord(name)}`;
  return process.platform === "win32"
    ? `$env:HERMES_HOME="${home}"; ${hermes}`
    : `HERMES_HOME=${shellWord(home)} ${hermes}`;
}
