import { type CommandExtras, PluginError } from "@hermes/plugin-sdk";
import { inChat, isRequester, type Repair } from "./repair.ts";
import { describe } from "./reports.ts";
import type { Ctx } from "./settings.ts";
import type { Voice } from "./speak.ts";
import { readRepairs } from "./store.ts";

export type CommandCtx = Ctx & CommandExtras;

/** Someone at the machine's own terminal, who may act on any chat's repair by its id. */
export function isOperator({ format, origin }: CommandCtx): boolean {
  return format !== "chat" && origin.user_id === undefined;
}

/** How to answer in the command's own reply. */
export function replyVoice({ format }: CommandCtx): Voice {
  return format === "chat" ? "chat" : "text";
}

/** How to put a question or a diff to the caller: as messages where that is possible. */
export function voiceFor(ctx: CommandCtx, repair?: Repair): Voice {
  const { host, origin } = ctx;
  const sends = host.has("send") && !!origin.chat_id && !!origin.platform;
  return sends && (!repair || (repair.reachable && inChat(repair, origin)))
    ? "send"
    : replyVoice(ctx);
}

export function usage(message: string): PluginError {
  return new PluginError("usage", message);
}

export async function visibleRepairs(ctx: CommandCtx): Promise<Repair[]> {
  const all = await readRepairs(ctx);
  return all.filter((each) => isOperator(ctx) || isRequester(each, ctx.origin));
}

export function hasSkill({ skill }: Repair, name: string): boolean {
  return skill?.toLowerCase() === name.replaceAll("`", "").toLowerCase();
}

export function idIn(word: string): number | undefined {
  return /^#?\d{1,9}$/.test(word) ? Number(word.replace("#", "")) : undefined;
}

export interface Wanted {
  verb: string;
  /** What there is when none fits. Default: "nothing to" and the verb. */
  nothing?: string;
  fits(repair: Repair): boolean;
  /** Chooses among several that fit. Without it, the caller has to. */
  prefer?(repairs: Repair[]): Repair | undefined;
}

/** The repair that a command means: the one with that id or skill, or the only one that fits. */
export async function chooseRepair(ctx: CommandCtx, word: string, wanted: Wanted): Promise<Repair> {
  const { verb, nothing = `nothing to ${verb}`, fits, prefer } = wanted;
  const visible = await visibleRepairs(ctx);
  const id = idIn(word);
  if (id !== undefined) {
    const found = visible.find((each) => each.id === id);
    if (!found) throw usage(`You have no repair ${id} here. See /feedback history.`);
    if (!fits(found)) throw usage(`Repair ${id} is ${found.state}, so there is ${nothing}.`);
    return found;
  }
  const fitting = visible.filter((each) => fits(each) && (word === "" || hasSkill(each, word)));
  if (fitting.length === 0) throw usage(`There is ${nothing}. See /feedback history.`);
  const here = fitting.filter((each) => inChat(each, ctx.origin));
  const chosen = here.length === 1 ? here[0] : prefer?.(here);
  if (chosen) return chosen;
  const lines = fitting.slice(-20).map((each) => describe(each, isOperator(ctx)));
  throw usage(`Say which one, as in /feedback ${verb} ${fitting.at(-1)?.id}:\n${lines.join("\n")}`);
}
