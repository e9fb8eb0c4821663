import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { STORE_PACKAGE } from "@hermes/host-hermes";
import { PluginError } from "@hermes/plugin-sdk";
import isNewer from "semver/functions/gt.js";
import { namesIn } from "../files.ts";
import { choosesSharedStore } from "../home-store.ts";
import { type PackageFolder, readPackage, SDK, scopedNeeds } from "../packages/manifest.ts";
import { npmInstall, registries } from "../packages/npm.ts";
import { findOwnPackage, shortName, withScopedNeeds } from "../packages/own-packages.ts";
import { type Fetched, fetchSource, resolveSource } from "../packages/sources.ts";
import { packFolder, readTarball, tarballName } from "../packages/tarball.ts";
import { archiveOf, archiveProject, restoreProject } from "./archive.ts";
import { PROJECT_PARTS, type Project, projectFolder, projectText, readProject } from "./records.ts";
import type { Transaction } from "./transaction.ts";

const TARBALLS = "tarballs";

/** A copy of `<home>/node-plugins` that can be changed while Hermes uses the real one. */
export class StagedProject {
  readonly folder: string;
  readonly project: Project;
  readonly #home: string;
  readonly #transaction: Transaction;

  private constructor(home: string, transaction: Transaction) {
    this.#home = home;
    this.#transaction = transaction;
    this.folder = join(transaction.work, "node-plugins");
    this.project = readProject(home);
  }

  static async open(home: string, transaction: Transaction): Promise<StagedProject> {
    restoreProject(home);
    const staged = new StagedProject(home, transaction);
    await mkdir(staged.folder);
    for (const part of PROJECT_PARTS) {
      const from = join(projectFolder(home), part);
      if (!existsSync(from)) continue;
      await cp(from, join(staged.folder, part), { recursive: true, preserveTimestamps: true });
    }
    return staged;
  }

  installed(packageName: string): PackageFolder {
    return readPackage(this.#folderOf(packageName));
  }

  /** The kept tarball of a package, if it is still there. */
  async kept(packageName: string): Promise<Fetched | undefined> {
    const path = this.project.dependencies[packageName]?.replace(/^file:/, "");
    const tarball = path && join(projectFolder(this.#home), path);
    if (!tarball || !existsSync(tarball)) return undefined;
    return { manifest: await readTarball(tarball), tarball };
  }

  /** Keeps the tarball and depends on it. Returns whether it differs from the one before. */
  async require({ manifest, tarball }: Fetched): Promise<boolean> {
    const bytes = await readFile(tarball);
    // npm takes a tarball with the same path for the same code.
    const digest = createHash("sha256").update(bytes).digest("hex").slice(0, 12);
    const path = `${TARBALLS}/${tarballName(manifest, `-${digest}`)}`;
    await mkdir(join(this.folder, TARBALLS), { recursive: true });
    await writeFile(join(this.folder, path), bytes);
    // It is unpacked afresh, which repairs a copy that was damaged.
    await rm(this.#folderOf(manifest.name), { recursive: true, force: true });
    const before = this.project.dependencies[manifest.name];
    this.project.dependencies[manifest.name] = `file:${path}`;
    return before !== `file:${path}`;
  }

  get hasStoreDriver(): boolean {
    return STORE_PACKAGE in this.project.dependencies;
  }

  /** A home that has the driver or has chosen its store gets it with each `add` and `update`. */
  get wantsStoreDriver(): boolean {
    return this.hasStoreDriver || choosesSharedStore(this.#home);
  }

  async requireStoreDriver(): Promise<Fetched> {
    const source = await resolveSource(shortName(STORE_PACKAGE));
    const driver = await fetchSource(source, this.#transaction.work);
    await this.require(driver);
    return driver;
  }

  /** Adds the SDK and whatever else of our scope these need, so that npm asks nobody for it. */
  async supplyScope(packages: readonly Fetched[]): Promise<void> {
    const given = packages.map(({ manifest }) => manifest.name);
    const needs = packages.flatMap(({ manifest }) => scopedNeeds(manifest));
    const unmet = needs.filter((name) => !given.includes(name));
    const missing = unmet.find((name) => !findOwnPackage(name));
    if (missing && !(await registries()).servesScope) {
      throw new PluginError(
        "refused",
        `${missing} is needed, did not come with this command and is not taken from the public registry; add its tarball too`,
      );
    }
    for (const found of withScopedNeeds([SDK, ...unmet.filter(findOwnPackage)])) {
      const { manifest } = found;
      const kept = await this.kept(manifest.name).catch(() => undefined);
      // An older command must not take the SDK back from under newer plugins.
      await this.require(
        kept && isNewer(kept.manifest.version, manifest.version)
          ? kept
          : { manifest, tarball: await packFolder(found, join(this.#transaction.work, "scope")) },
      );
    }
  }

  async drop(packageName: string): Promise<void> {
    delete this.project.dependencies[packageName];
    await rm(this.#folderOf(packageName), { recursive: true, force: true });
  }

  async install(options: string[] = []): Promise<void> {
    await this.#save();
    await npmInstall(this.folder, options);
  }

  /** Plans for this copy to take the real one's place. With nothing left in it, both go. */
  async publish(): Promise<void> {
    await this.#save();
    const used = Object.values(this.project.dependencies);
    for (const name of namesIn(join(this.folder, TARBALLS))) {
      if (!used.includes(`file:${TARBALLS}/${name}`)) await rm(join(this.folder, TARBALLS, name));
    }
    const isEmpty = Object.keys(this.project.plugins).length === 0 && !this.hasStoreDriver;
    for (const part of isEmpty ? ["status", "logs"] : []) {
      this.#transaction.delete(join(projectFolder(this.#home), part));
    }
    const archive = join(this.#transaction.work, "archive.tgz");
    if (!isEmpty) archiveProject(this.folder, archive);
    this.#transaction.replace(archiveOf(this.#home), archive);
    for (const part of PROJECT_PARTS) {
      const path = join(projectFolder(this.#home), part);
      if (isEmpty) this.#transaction.delete(path);
      else this.#transaction.replace(path, join(this.folder, part));
    }
  }

  #folderOf(packageName: string): string {
    return join(this.folder, "node_modules", packageName);
  }

  #save(): Promise<void> {
    return writeFile(join(this.folder, "package.json"), projectText(this.project));
  }
}
