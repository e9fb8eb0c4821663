import { cpSync, mkdtempSync, realpathSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { readGeneratedPlugin } from "@hermes/host-hermes";
import { PluginError } from "@hermes/plugin-sdk";
import { locatePlugin } from "../choose-plugins.ts";
import { bundle, packageHolding } from "../export/bundle.ts";
import { writeBundledPlugin } from "../export/folder.ts";
import { CATALOG_FILE, catalogEntry, licenceOf, NOTICES_FILE, notices } from "../export/papers.ts";
import { isTaken, makeOrdinaryFolder, namesIn, readSmallFile, writeFiles } from "../files.ts";
import { userPath } from "../home.ts";
import type { Invocation } from "../invocation.ts";
import { readPackage } from "../packages/manifest.ts";
import { interruption, print, shellWord, tell } from "../terminal.ts";

/** Replaced whole, so that nothing of an older export stays behind in them. */
const GENERATED_FOLDERS = ["bridge", "node", "skills"];
const READS_OWN_FOLDER = /new URL\([^)]*import\.meta\.url|import\.meta\.dirname|\b__dirname\b/;

/** Only an empty folder, a new repository or an earlier export of this plugin is written to. */
function checkTarget(target: string, packageName: string): void {
  if (!isTaken(target)) return;
  const isFolder = statSync(target, { throwIfNoEntry: false })?.isDirectory();
  if (isFolder && namesIn(target).every((name) => name.startsWith(".git"))) return;
  if (readGeneratedPlugin(target)?.packageName === packageName) return;
  throw new PluginError(
    "refused",
    `${target} exists and is not an export of ${packageName}; give a new or empty folder`,
  );
}

export async function run(invocation: Invocation): Promise<number> {
  const [word = "", folder = ""] = invocation.operands;
  if (!word || !folder) throw new PluginError("usage", "name a plugin and a folder to write");
  const target = userPath(folder);
  const entry = realpathSync(locatePlugin(word, invocation.home));
  const source = packageHolding(entry);
  if (!source) {
    throw new PluginError("invalid_plugin", `${word} is in no npm package; give its folder`);
  }
  const { name: packageName, version } = source.manifest;
  checkTarget(target, packageName);
  const bundled = await bundle(entry, packageName);

  const draft = mkdtempSync(join(tmpdir(), "hermes-plugins-export-"));
  try {
    const manifest = await writeBundledPlugin(draft, bundled, { packageName, version });
    // The Node runtime is bundled already, and its terminal part holds yaml.
    const runtime = ["@hermes/host-hermes", ...(manifest.cli ? ["yaml"] : [])].map((name) =>
      readPackage(dirname(createRequire(import.meta.url).resolve(`${name}/package.json`))),
    );
    const libraries = bundled.packages.filter((each) => each.folder !== source.folder);
    const papers = Object.entries({
      "README.md": readSmallFile(join(source.folder, "README.md")),
      LICENSE: licenceOf(source),
      [NOTICES_FILE]: notices([...libraries, ...runtime]),
      [CATALOG_FILE]: catalogEntry(manifest, draft, target),
    });
    writeFiles(
      draft,
      papers.filter((paper): paper is [string, string] => paper[1] !== undefined),
    );
    interruption().throwIfAborted();
    makeOrdinaryFolder(target);
    for (const name of GENERATED_FOLDERS) {
      rmSync(join(target, name), { recursive: true, force: true });
    }
    for (const name of namesIn(draft)) {
      cpSync(join(draft, name), join(target, name), { recursive: true });
    }
    print(`Exported ${manifest.name} ${version} to ${target}`);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  for (const [path, text] of bundled.files) {
    if (!READS_OWN_FOLDER.test(text)) continue;
    tell(`${path} looks for files beside its code, and only imported files were bundled.`);
  }
  tell(
    `Commit that folder as a git repository, then: ${invocation.withHome("hermes plugins install")} ${shellWord(pathToFileURL(target).href)} --enable\n${CATALOG_FILE} in it is a draft for Hermes' catalog.`,
  );
  return 0;
}
