import { inlineText, PluginError } from "@hermes/plugin-sdk";
import { ownerChats } from "../3-approval/rights.ts";
import { notify, send } from "../chat/messages.ts";
import { memoryOf } from "../repair/in-memory.ts";
import type { Case, Repair } from "../repair/repair.ts";
import { sha256 } from "../repair/snapshots.ts";
import { type Book, changeBook, readBook, readRepairs } from "../repair/store.ts";
import type { Ctx } from "../settings.ts";
import { filesNow } from "./run-case.ts";

/** Each costs up to four model calls for every draft of its skill. */
const MOST_OF_A_SKILL = 10;
const MOST_CASES = 200;

export async function readCases(ctx: Ctx): Promise<readonly Case[]> {
  return (await readBook(ctx)).cases ?? [];
}

/** The cases of the skill that `name` means, which it may under several names. All, without one. */
export async function casesOf(ctx: Ctx, name: string): Promise<readonly Case[]> {
  const cases = await readCases(ctx);
  if (name === "" || cases.length === 0) return cases;
  const bare = name.replaceAll("`", "");
  const found = await ctx.skills.view(bare).catch(() => undefined);
  return cases.filter(
    ({ skill, path }) => skill.toLowerCase() === bare.toLowerCase() || path === found?.path,
  );
}

export function caseText({ id, skill, request, check }: Omit<Case, "version">): string {
  return `Case ${id} of ${inlineText(skill)}\nRequest: ${inlineText(request)}\nCheck: ${inlineText(check)}`;
}

/** Asks for consent to a case, while the request is still at hand. */
export function keepHint(ctx: Ctx, { id }: Repair): string {
  if (!memoryOf(ctx).exchangeOfRepair.get(id)?.request) return "";
  return `\n\nTo keep it as a test, which stores your request: /feedback keep ${id}`;
}

async function versionOf(ctx: Ctx, kept: Pick<Case, "skill" | "files">): Promise<string> {
  return sha256(JSON.stringify(await filesNow(ctx, kept).catch(() => [])));
}

export async function keepCase(ctx: Ctx, given: Omit<Case, "version">): Promise<void> {
  const kept = { ...given, version: await versionOf(ctx, given) };
  await changeBook(ctx, (book) => {
    const others = (book.cases ?? []).filter(({ id }) => id !== kept.id);
    const ofSkill = others.filter(({ skill }) => skill === kept.skill);
    if (ofSkill.length >= MOST_OF_A_SKILL || others.length >= MOST_CASES) {
      const text = `There is room for ${MOST_OF_A_SKILL} cases of a skill and ${MOST_CASES} in all. Delete one first: /feedback cases`;
      throw new PluginError("usage", text);
    }
    book.cases = [...others, kept];
  });
}

export function removeCase(book: Book, id: number): void {
  if (book.cases) book.cases = book.cases.filter((each) => each.id !== id);
}

/** By case, the version of each of the skill's cases whose files have changed since it was noted. */
export async function newVersions(ctx: Ctx, skill: string): Promise<Map<number, string>> {
  const versions = new Map<number, string>();
  for (const kept of await casesOf(ctx, skill)) {
    const version = await versionOf(ctx, kept);
    if (version !== kept.version) versions.set(kept.id, version);
  }
  return versions;
}

export function noteVersions(book: Book, versions: ReadonlyMap<number, string>): void {
  if (!book.cases || versions.size === 0) return;
  book.cases = book.cases.map((each) => ({
    ...each,
    version: versions.get(each.id) ?? each.version,
  }));
}

/** Offers the check, once, when something other than a repair has rewritten a skill with cases. */
export async function offerCheck(ctx: Ctx, skill: string): Promise<void> {
  const versions = await newVersions(ctx, skill);
  const hasChats = (await readCases(ctx)).some((each) => versions.has(each.id) && each.reachable);
  // A terminal leaves the offer to the gateway, which knows the owner.
  if (versions.size === 0 || (hasChats && !ctx.host.has("send"))) return;
  const text = `${inlineText(skill)} was rewritten, and has kept cases. To see whether they still pass, at up to two model calls each: ${inlineText(`/feedback check ${skill}`)}`;
  const [chat] = await ownerChats(ctx);
  // Where the host names no owners, each user is the owner of their own cases.
  const repairs = (await readRepairs(ctx)).filter(({ id }) => versions.has(id));
  const own = new Map(repairs.map((each) => [JSON.stringify(each.origin), each]));
  if (chat && ctx.host.has("send")) await send(ctx, chat, text);
  else if (ctx.host.has("owners") || own.size === 0) ctx.notice(`rewritten ${skill}`, text);
  else for (const repair of own.values()) await notify(ctx, repair, text);
  await changeBook(ctx, (book) => noteVersions(book, versions));
}
