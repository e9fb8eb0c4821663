import {
  closeSync,
  existsSync,
  fstatSync,
  mkdtempSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { errorMessage } from "@hermes/plugin-sdk";
import type * as Tar from "tar";
import { makeOrdinaryFolder, readSmallFile } from "../files.ts";
import { tell } from "../terminal.ts";
import { PROJECT_PARTS, projectFolder } from "./records.ts";

// Hermes' backup leaves out every node_modules, and a cloned profile gets only plugins/. So a copy
// of node-plugins/ lies there as one file, and whoever comes first unpacks it: this command, or the
// bridge's restore.py.

/** Says which archive the packages agree with. */
const STAMP = join("node_modules", ".archive-checksum");

/** Loaded on demand, because every command comes through here and few need it. */
const tar = (): typeof Tar => createRequire(import.meta.url)("tar");

export function archiveOf(home: string): string {
  return join(home, "plugins", ".node-plugins.tgz");
}

/** A gzip file ends with the checksum and length of what it holds. */
function checksumOf(archive: string): string {
  const [file, end] = [openSync(archive, "r"), Buffer.alloc(8)];
  try {
    readSync(file, end, { position: Math.max(0, fstatSync(file).size - end.length) });
    return end.toString("hex");
  } finally {
    closeSync(file);
  }
}

export function archiveProject(project: string, file: string): void {
  rmSync(join(project, STAMP), { force: true });
  const parts = PROJECT_PARTS.filter((part) => existsSync(join(project, part)));
  tar().create({ file, cwd: project, gzip: true, portable: true, sync: true }, parts);
  writeFileSync(join(project, STAMP), checksumOf(file));
}

function unpackIfStale(file: string, project: string): void {
  const checksum = checksumOf(file);
  const isCurrent = (): boolean => readSmallFile(join(project, STAMP)) === checksum;
  if (isCurrent()) return;
  makeOrdinaryFolder(project);
  const scratch = mkdtempSync(join(project, ".restore-"));
  try {
    tar().extract({ file, cwd: scratch, strict: true, sync: true });
    writeFileSync(join(scratch, STAMP), checksum);
    // Another process may have finished meanwhile.
    if (isCurrent()) return;
    for (const part of PROJECT_PARTS.filter((each) => existsSync(join(scratch, each)))) {
      const path = join(project, part);
      if (existsSync(path)) renameSync(path, join(scratch, `old-${part}`));
      renameSync(join(scratch, part), path);
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

const tried = new Set<string>();

/** A failure is only told, because `update` and `remove` must still be able to mend the home. */
export function restoreProject(home: string): void {
  const file = archiveOf(home);
  if (tried.has(home) || !existsSync(file)) return;
  tried.add(home);
  try {
    unpackIfStale(file, projectFolder(home));
  } catch (error) {
    tell(`Cannot unpack ${file} (${errorMessage(error)}); "update" writes it afresh.`);
  }
}
