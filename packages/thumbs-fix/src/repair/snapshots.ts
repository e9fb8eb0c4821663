import { createHash } from "node:crypto";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { inlineText, PluginError } from "@hermes/plugin-sdk";
import { readUpTo, writeFileAtomically } from "@hermes/plugin-sdk/storage";
import type { ChangedFile } from "../2-draft/check-draft.ts";
import type { Ctx } from "../settings.ts";
import { partsOf, type Repair } from "./repair.ts";
import { changeRepair, readRepairs } from "./store.ts";

const LARGEST_COPY_BYTES = 16 * 1024 * 1024;
const MOST_KEPT = 10;

export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

export function snapshotPath(ctx: Ctx, digest: string): string {
  return join(ctx.dataDir, "snapshots", `${digest}.md`);
}

/** A skill's file or a copy of one, unless it is unreadable or far larger than a skill can be. */
export function readSkillText(file: string): string | undefined {
  try {
    return readUpTo(file, LARGEST_COPY_BYTES)?.toString();
  } catch {
    return undefined;
  }
}

/** A stored version of a skill, unless it is missing or no longer has that digest. */
export async function readSnapshot(
  ctx: Ctx,
  digest: string | undefined,
): Promise<string | undefined> {
  if (digest === undefined) return undefined;
  const text = readSkillText(snapshotPath(ctx, digest));
  return text !== undefined && sha256(text) === digest ? text : undefined;
}

/** Stores a version of a skill, reads it back, and returns its digest. */
export async function saveSnapshot(ctx: Ctx, text: string): Promise<string> {
  const digest = sha256(text);
  if ((await readSnapshot(ctx, digest)) !== undefined) return digest;
  const file = snapshotPath(ctx, digest);
  await writeFileAtomically(file, text, { locked: true });
  if ((await readSnapshot(ctx, digest)) !== undefined) return digest;
  throw new PluginError("storage", `the backup ${file} did not read back; check the disk`);
}

/** Stores both versions of a draft's files. `skill` is its SKILL.md, which may be unchanged. */
export async function saveDraft(
  ctx: Ctx,
  skill: string,
  files: readonly ChangedFile[],
): Promise<{ before: string; after: string; linked: Repair["linked"] }> {
  const save = async (before: string, after: string) => ({
    before: await saveSnapshot(ctx, before),
    after: await saveSnapshot(ctx, after),
  });
  const linked = [];
  for (const { file_path, content, after } of files)
    if (file_path) linked.push({ file_path, ...(await save(content, after)) });
  const main = await save(skill, files.find(({ file_path }) => !file_path)?.after ?? skill);
  return { ...main, linked: linked.length > 0 ? linked : undefined };
}

/** Deletes the versions that no repair refers to any more. */
export async function pruneSnapshots(ctx: Ctx): Promise<void> {
  const used = new Set(
    (await readRepairs(ctx)).flatMap((repair) => [
      ...[repair, ...(repair.linked ?? []), ...partsOf(repair.write)].flatMap((each) => [
        each.before,
        each.after,
      ]),
      ...(repair.kept ?? []),
    ]),
  );
  for (const name of await readdir(join(ctx.dataDir, "snapshots")).catch(() => [])) {
    const digest = /^([0-9a-f]{64})\.md$/.exec(name)?.[1];
    if (digest && !used.has(digest)) await rm(snapshotPath(ctx, digest), { force: true });
  }
}

/** Sets a version of the skill aside for as long as the repair is kept, and returns its path. */
export async function setAside(ctx: Ctx, { id }: Repair, content: string): Promise<string> {
  const digest = await saveSnapshot(ctx, content);
  await changeRepair(ctx, id, (each) => {
    each.kept = [...new Set([...(each.kept ?? []), digest])].slice(-MOST_KEPT);
  });
  return inlineText(snapshotPath(ctx, digest), 1000);
}
