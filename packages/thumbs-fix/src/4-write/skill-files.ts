import { realpath, stat } from "node:fs/promises";
import { PluginError, type Skill } from "@hermes/plugin-sdk";
import { writeFileAtomically } from "@hermes/plugin-sdk/storage";
import { type FileChange, filesOf, type Repair } from "../repair/repair.ts";
import { readSnapshot } from "../repair/snapshots.ts";
import type { Ctx } from "../settings.ts";
import { missingEdits, plainText } from "./edits.ts";

/** SKILL.md, or with `file_path` one of the skill's linked files, as it is on disk now. */
export type OpenFile = Skill & { file_path?: string | undefined };

/** What a repair does to one file, with that file's text now and before the repair. */
export interface Standing extends FileChange {
  content: string;
  backup: string | undefined;
}

export async function findFile(
  ctx: Ctx,
  name: string | undefined,
  file_path?: string,
): Promise<OpenFile | undefined> {
  if (name === undefined) return undefined;
  if (file_path === undefined) return ctx.skills.view(name);
  const file = await ctx.skills.viewFile?.(name, file_path);
  return file && { ...file, file_path };
}

export async function viewSkill(
  ctx: Ctx,
  name: string | undefined,
  file_path?: string,
): Promise<OpenFile> {
  const file = await findFile(ctx, name, file_path);
  if (file) return file;
  const what = file_path === undefined ? "skill" : `file ${file_path} in the skill`;
  throw new PluginError("refused", `there is no ${what} ${name} any more`);
}

/** Those of the linked files that exist and hold text. */
export async function viewLinked(
  ctx: Ctx,
  name: string,
  paths: readonly string[],
): Promise<{ file_path: string; content: string }[]> {
  const files = [];
  for (const file_path of new Set(paths)) {
    const { content } = (await findFile(ctx, name, file_path).catch(() => undefined)) ?? {};
    if (content !== undefined && !content.includes("\0")) files.push({ file_path, content });
  }
  return files;
}

/** The repair's files as they stand. One that has been deleted reads as empty. */
export async function standingOf(ctx: Ctx, repair: Repair): Promise<Standing[]> {
  const files = [];
  for (const change of filesOf(repair)) {
    const { content = "" } = (await findFile(ctx, repair.skill, change.file_path)) ?? {};
    files.push({ ...change, content, backup: await readSnapshot(ctx, change.before) });
  }
  return files;
}

export async function holdsFix(ctx: Ctx, repair: Repair): Promise<boolean> {
  return (await standingOf(ctx, repair)).every(
    ({ content, edits, backup }) => missingEdits(content, edits, backup).length === 0,
  );
}

/** Equal but for line endings and a BOM, which hosts change unasked. */
export function sameText(one: string, other: string): boolean {
  const bare = (text: string): string => plainText(text).replace(/\r+\n?/g, "\n");
  return bare(one.replaceAll("\r\r\n", "\n")) === bare(other.replaceAll("\r\r\n", "\n"));
}

/** Writes a skill's file directly, not through the host, to correct what the host just wrote. */
export async function correctFile({ path }: Skill, content: string): Promise<void> {
  const file = await realpath(path);
  await writeFileAtomically(file, content, { mode: (await stat(file)).mode & 0o777 });
}
