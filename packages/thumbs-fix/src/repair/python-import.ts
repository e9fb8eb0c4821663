import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { cutText, describeIssues, errorMessage, inlineText } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";
import { applyEdits, plainText } from "../4-write/edits.ts";
import type { Ctx } from "../settings.ts";
import { memoryOf } from "./in-memory.ts";
import { type carriedFields, LONGEST_ANSWER, repairSchema, type State } from "./repair.ts";
import { saveSnapshot, sha256 } from "./snapshots.ts";
import {
  addRepair,
  changeBook,
  exclusively,
  failIfIncomplete,
  nextAppliedOrder,
  readBook,
} from "./store.ts";
import type { Next } from "./transitions.ts";

/** Hermes has used both names for the Python plugin's folder. */
const FOLDERS = ["agent-plugin-thumbs-fix-92c6ac2a", "thumbs-fix"];
/** Hermes' own quota for a plugin's state. */
const LARGEST_FILE_BYTES = 10 * 1024 * 1024;
const MOST_REPAIRS = 1000;

const id = z.union([z.string(), z.number()]).transform(String);
const pythonState = z.object({
  repairs: z.object({ items: z.array(z.unknown()).max(MOST_REPAIRS) }).optional(),
});
const pythonRepair = z.object({
  id: z.number().int().positive().max(999_999_999),
  chat_id: id,
  state: z.enum([
    "awaiting-skill",
    "awaiting-answer",
    "drafting",
    "awaiting-approval",
    "applied",
    "rejected",
    "failed",
  ]),
  skill: z.string().nullish(),
  candidates: z.array(z.string()).nullish(),
  feedback: z.string().nullish(),
  draft: z.object({ old_string: z.string(), new_string: z.string() }).nullish(),
  file_hash: z.string().nullish(),
  diff_message_ids: z.array(id).nullish(),
  pending_id: id.nullish(),
  backup_sha256: z.string().nullish(),
  notice_pending: z.boolean().nullish(),
  undone: z.boolean().nullish(),
});

type PythonRepair = z.infer<typeof pythonRepair>;
/** Not yet checked against what its state requires. */
type Imported = z.infer<typeof carriedFields> & { state: State };

async function readLimited(file: string): Promise<string> {
  if ((await stat(file)).size > LARGEST_FILE_BYTES) throw new Error("it is over 10 MB");
  return readFile(file, "utf8");
}

/** The skill as the draft found it: the verified backup, or the file if it has not changed since. */
async function originalOf(
  ctx: Ctx,
  folder: string,
  old: PythonRepair,
): Promise<string | undefined> {
  // The stored `backup_path` is absolute, and wrong as soon as the home has moved.
  const backup = await readLimited(join(folder, "backups", `${old.id}-SKILL.md`)).catch(() => "");
  if (sha256(backup) === old.backup_sha256) return backup;
  if (old.state !== "awaiting-approval" || !old.skill) return undefined;
  const { content } = (await ctx.skills.view(old.skill).catch(() => undefined)) ?? {};
  return content && sha256(plainText(content)) === old.file_hash ? content : undefined;
}

async function convert(ctx: Ctx, folder: string, old: PythonRepair): Promise<Imported> {
  const edits = old.draft ? [old.draft] : [];
  const repair: Imported = {
    id: old.id,
    state: old.state,
    round: 0,
    thumbs: [],
    // It served private Telegram chats only, whose id is the user's.
    origin: { platform: "telegram", chat_id: old.chat_id, user_id: old.chat_id },
    reachable: true,
    skill: old.skill ?? undefined,
    candidates: old.candidates ?? [],
    feedback: old.feedback ? cutText(old.feedback, LONGEST_ANSWER) : undefined,
    edits,
  };
  const original = await originalOf(ctx, folder, old);
  // Hermes patched an applied one, which also took away its BOM and CRLF.
  const edited =
    original && applyEdits(old.state === "applied" ? plainText(original) : original, edits);
  if (original) repair.before = await saveSnapshot(ctx, original);
  if (edited) repair.after = await saveSnapshot(ctx, edited);
  const { before, after } = repair;
  if (old.pending_id && old.state !== "applied" && before && after)
    repair.write = { kind: "apply", before, after, pending_id: old.pending_id };

  const changes: Partial<Record<PythonRepair["state"], Partial<Next>>> = {
    "awaiting-skill": { state: "expired" },
    "awaiting-answer": { state: "expired" },
    drafting: { error: "the Python plugin left it unfinished" },
    "awaiting-approval":
      after && old.diff_message_ids?.length
        ? { diff: [old.diff_message_ids] }
        : { state: "failed", error: "the skill changed after the diff was made" },
    applied: { state: old.undone ? "undone" : "applied", reread: old.notice_pending ?? undefined },
  };
  return { ...repair, ...changes[old.state] };
}

async function importFolder(ctx: Ctx, name: string, folder: string): Promise<string | undefined> {
  let stored: unknown;
  const text = plainText(await readLimited(join(folder, "state.json")));
  try {
    stored = JSON.parse(text);
  } catch {
    // The parser's own message would quote the file.
    throw new Error("it is not JSON");
  }
  const state = pythonState.safeParse(stored);
  if (!state.success) throw new Error(describeIssues(state.error));
  const items = (state.data.repairs?.items ?? []).map((item) => pythonRepair.safeParse(item));
  const repairs: Imported[] = [];
  for (const { data } of items) if (data) repairs.push(await convert(ctx, folder, data));
  await changeBook(ctx, (book) => {
    if (book.imported.includes(name)) return;
    book.imported.push(name);
    for (const repair of repairs.toSorted((a, b) => a.id - b.id)) {
      const place = {
        id: Math.max(repair.id, book.next_id),
        applied_order: nextAppliedOrder(book),
      };
      addRepair(book, repairSchema.parse(failIfIncomplete({ ...repair, ...place })));
    }
  });
  const skipped = items.length - repairs.length;
  return skipped > 0 ? `${skipped} of its repairs could not be understood` : undefined;
}

/** Takes over the Python plugin's repairs and backups, once. Its own files are only read. */
export async function importPythonData(ctx: Ctx): Promise<void> {
  for (const name of FOLDERS) {
    const folder = join(dirname(ctx.dataDir), name);
    const file = join(folder, "state.json");
    if (!existsSync(file) || (await readBook(ctx)).imported.includes(name)) continue;
    const fault = await exclusively(ctx, () => importFolder(ctx, name, folder)).catch(
      (error) => `${errorMessage(error)}. Repair it and restart, or move it away`,
    );
    if (fault === undefined) continue;
    const problem = `The Python plugin's ${inlineText(file, 1000)} was not fully imported: ${fault}.`;
    ctx.log.warn(problem);
    memoryOf(ctx).importProblems.push(problem);
  }
}
