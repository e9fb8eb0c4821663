import { existsSync, mkdirSync, rmSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { PluginError } from "@hermes/plugin-sdk";
import { isPluginName } from "@hermes/plugin-sdk/internal";
import { isTaken, writeFiles } from "../files.ts";
import type { Invocation } from "../invocation.ts";
import { readPackage, SCOPE, SDK } from "../packages/manifest.ts";
import { findOwnPackage, OWN_PLUGINS } from "../packages/own-packages.ts";
import { KINDS, scaffoldFiles } from "../scaffold/files.ts";
import { packSdkWithTypes } from "../scaffold/sdk-tarball.ts";
import { interruption, print, shellWord, tell } from "../terminal.ts";

/** The name is also the slash command, and Telegram's menu allows no more. */
const LONGEST_NAME = 32;

/** Whether the current folder is `packages/` of a checkout. */
function isInMonorepo(): boolean {
  return (
    existsSync(join("..", "pnpm-workspace.yaml")) &&
    existsSync(join("plugin-sdk", "package.json")) &&
    readPackage("plugin-sdk").manifest.name === SDK
  );
}

function parseName(
  { operands: [word = ""], builtInNames }: Invocation,
  isInside: boolean,
): { name: string; packageName: string } {
  const refuse = (fault: string): PluginError =>
    new PluginError("usage", `"${word}" cannot name a plugin: ${fault}`);
  const [, scope = "", name = ""] = /^(@[a-z0-9][a-z0-9._-]*\/)?(.*)$/.exec(word) ?? [];
  if (!isPluginName(name) || name.length > LONGEST_NAME) {
    throw refuse(
      `use up to ${LONGEST_NAME} lower-case letters, digits and inner hyphens, starting with a letter, as in tool-ledger or @you/tool-ledger`,
    );
  }
  if (builtInNames.includes(name)) throw refuse("that is a built-in command; choose another");
  if (isInside) {
    if (scope && scope !== SCOPE)
      throw refuse(`packages here are in ${SCOPE}; leave the scope out`);
    return { name, packageName: SCOPE + name };
  }
  if (scope === SCOPE) throw refuse("use a scope of your own, or none");
  if (OWN_PLUGINS.includes(name) || findOwnPackage(name)) {
    throw refuse("Hermes Plugins has a package of that name; choose another");
  }
  return { name, packageName: word };
}

export async function run(invocation: Invocation): Promise<number> {
  const kind = KINDS.find((each) => each === (invocation.get("kind") ?? "ledger"));
  if (!kind) throw new PluginError("usage", `--kind is one of ${KINDS.join(", ")}`);
  const isInside = isInMonorepo();
  const { name, packageName } = parseName(invocation, isInside);
  const folder = resolve(name);
  if (isTaken(folder)) {
    throw new PluginError("refused", `${folder} already exists; choose another name, or move it`);
  }
  const signal = interruption();
  mkdirSync(folder);
  try {
    const packed = isInside ? undefined : await packSdkWithTypes(join(folder, "vendor"));
    const sdkTarball = packed && `vendor/${basename(packed)}`;
    signal.throwIfAborted();
    writeFiles(folder, scaffoldFiles({ kind, name, packageName, sdkTarball }));
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  }
  print(`Created the ${kind} ${packageName} in ${folder}`);
  const steps = isInside
    ? [
        "cd ..",
        "pnpm install",
        `pnpm exec vitest run packages/${name}`,
        "pnpm exec changeset",
        "npm run docs",
      ]
    : [
        `cd ${name}`,
        "npm install",
        "npm test",
        "npm run build",
        // `npm start` and `npx` find this command only from where it was run.
        "cd ..",
        invocation.suggest(`add ${shellWord(folder)}`),
      ];
  tell([`Edit ${name}/src/index.ts, then:`, ...steps].join("\n  "));
  if (isInside) tell("CONTRIBUTING.md lists what else a new package needs.");
  return 0;
}
