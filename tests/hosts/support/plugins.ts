import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { packageFolders } from "../../../tooling/workspace.mjs";

/** A package that is no plugin says what it is with one of these keywords. */
const OTHER_KINDS = ["cli", "host", "library", "sdk"];

function isPlugin(folder: string): boolean {
  const { keywords } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  return !OTHER_KINDS.some((kind) => keywords.includes(kind));
}

export const pluginNames = packageFolders()
  .filter(isPlugin)
  .map((folder) => basename(folder));
