import { existsSync, statSync } from "node:fs";
import { cp, mkdir, mkdtemp, readdir, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { errorMessage, PluginError } from "@hermes/plugin-sdk";
import { decodeText } from "@hermes/plugin-sdk/storage";
import packlist from "npm-packlist";
import { create, list } from "tar";
import { parse } from "yaml";
import { MEGABYTE, makeOrdinaryFolder, readSmallFile } from "../files.ts";
import {
  type PackageFolder,
  type PackageManifest,
  parseManifest,
  readPackage,
  SCOPE,
} from "./manifest.ts";

const LARGEST_TARBALL_MB = 200;
// npm's own fixed date: the same files then always give the same bytes.
const PACKED_AT = new Date("1985-10-26T08:15:00Z");

function catalogRange(folder: string, name: string, catalog: string): string | undefined {
  const text = readSmallFile(join(folder, "pnpm-workspace.yaml"));
  if (text === undefined) {
    return folder === dirname(folder) ? undefined : catalogRange(dirname(folder), name, catalog);
  }
  const workspace = parse(text);
  return (catalog ? workspace?.catalogs?.[catalog] : workspace?.catalog)?.[name];
}

/** What npm can install, for a range in pnpm's `workspace:` or `catalog:` form. */
function publishedRange(folder: string, name: string, range: string): string {
  const [, protocol, rest = ""] = /^(workspace|catalog):(.*)$/.exec(range) ?? [];
  if (!protocol) return range;
  if (protocol === "workspace" && !/^[*^~]$/.test(rest)) return rest;
  const linked = join(folder, "node_modules", name);
  const resolved =
    protocol === "catalog"
      ? catalogRange(folder, name, rest)
      : existsSync(linked) && rest.replace("*", "") + readPackage(linked).manifest.version;
  if (resolved) return String(resolved);
  throw new PluginError(
    "failed",
    `cannot tell which ${name} ${folder} needs; run pnpm install there`,
  );
}

function publishedManifest({ folder, manifest }: PackageFolder): PackageManifest {
  const { devDependencies: _tools, scripts: _scripts, ...kept } = manifest;
  const resolved = (ranges: Record<string, string> = {}): [string, string][] =>
    Object.entries(ranges).map(([name, range]) => [name, publishedRange(folder, name, range)]);
  const isOurs = ([name]: [string, string]): boolean => name.startsWith(SCOPE);
  const needs = resolved(manifest.dependencies);
  return {
    ...kept,
    dependencies: Object.fromEntries(needs.filter((need) => !isOurs(need))),
    optionalDependencies: Object.fromEntries(resolved(manifest.optionalDependencies)),
    // npm asks the registry about a dependency even when its tarball is given, but not about a peer.
    peerDependencies: Object.fromEntries([
      ...resolved(manifest.peerDependencies),
      ...needs.filter(isOurs),
    ]),
  };
}

/** The file name that `npm pack` would choose. */
export function tarballName({ name, version }: PackageManifest, suffix = ""): string {
  return `${name.replace("@", "").replace("/", "-")}-${version}${suffix}.tgz`;
}

/**
 * Packs the files that npm would publish, and those below `extra`, into the folder `into`. No
 * script is run.
 */
export async function packFolder(
  source: PackageFolder,
  into: string,
  extra?: string,
): Promise<string> {
  const { folder, manifest } = source;
  const { bundleDependencies: _a, bundledDependencies: _b, ...unbundled } = manifest;
  const tree = { path: folder, package: unbundled, isProjectRoot: true, edgesOut: new Map() };
  const files = await packlist(tree as unknown as Parameters<typeof packlist>[0]);
  const published = `${JSON.stringify(publishedManifest(source), undefined, 2)}\n`;
  const file = join(into, tarballName(manifest));
  const copy = await mkdtemp(join(tmpdir(), "hermes-plugins-pack-"));
  try {
    for (const path of files.filter((each) => each !== "package.json")) {
      await cp(join(folder, path), join(copy, "package", path));
    }
    if (extra) {
      await cp(extra, join(copy, "package"), { recursive: true });
      const added = await readdir(extra, { recursive: true });
      files.push(...added.filter((path) => statSync(join(extra, path)).isFile()));
    }
    await mkdir(join(copy, "package"), { recursive: true });
    await writeFile(join(copy, "package", "package.json"), published);
    makeOrdinaryFolder(into);
    const paths = files.map((path) => `package/${path.replace(/^\.\//, "")}`).sort();
    await create({ file, cwd: copy, gzip: true, portable: true, mtime: PACKED_AT }, paths);
  } finally {
    await rm(copy, { recursive: true, force: true });
  }
  return file;
}

/** A tarball's package.json. Nothing is unpacked. */
export async function readTarball(file: string): Promise<PackageManifest> {
  const refuse = (fault: string): PluginError =>
    new PluginError("invalid_plugin", `${file} is not a package from "npm pack": ${fault}`);
  if ((await stat(file)).size > LARGEST_TARBALL_MB * MEGABYTE) {
    throw refuse(`it is over ${LARGEST_TARBALL_MB} MB`);
  }
  let chunks: Buffer[] = [];
  try {
    list({
      file,
      sync: true,
      strict: true,
      onReadEntry(entry) {
        if (!/^[^/]+\/package\.json$/.test(entry.path) || entry.size > MEGABYTE) return;
        chunks = [];
        entry.on("data", (chunk) => chunks.push(chunk));
      },
    });
  } catch (error) {
    throw refuse(errorMessage(error));
  }
  if (chunks.length === 0) throw refuse("it has no package.json");
  return parseManifest(decodeText(Buffer.concat(chunks)) ?? "", `package.json in ${file}`);
}
