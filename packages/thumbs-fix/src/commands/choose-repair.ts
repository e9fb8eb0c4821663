import { inChat, isRequester, type Repair } from "../repair/repair.ts";
import {
  type CommandCtx,
  describe,
  isInCharge,
  isOperator,
  listedRepairs,
  usage,
  visibleRepairs,
} from "./caller.ts";

export function hasSkill({ skill, preference }: Repair, name: string): boolean {
  return !preference && skill?.toLowerCase() === name.replaceAll("`", "").toLowerCase();
}

function idIn(word: string): number | undefined {
  return /^#?\d{1,9}$/.test(word) ? Number(word.replace("#", "")) : undefined;
}

/** Splits a leading id from the words after it. */
export function idAndRest(args: string): [id: string, rest: string] {
  const [word = ""] = args.split(/\s/, 1);
  return idIn(word) === undefined ? ["", args] : [word, args.slice(word.length).trim()];
}

interface Wanted<R extends Repair> {
  verb: string;
  /** What there is when none fits. Default: "nothing to" and the verb. */
  nothing?: string;
  fits: ((repair: Repair) => repair is R) | ((repair: Repair) => boolean);
  /** Without an id, it may also mean someone else's repair that is this chat's to decide. */
  isVerdict?: boolean;
  /** Chooses among several that fit. Without it, the caller has to. */
  prefer?(repairs: R[]): R | undefined;
}

function isDecidedHere(ctx: CommandCtx, repair: Repair): boolean {
  return inChat(repair, ctx.origin) || (!isOperator(ctx) && isInCharge(ctx, repair));
}

/** The repair that a command means: the one with that id or skill, or the only one that fits. */
export async function chooseRepair<R extends Repair = Repair>(
  ctx: CommandCtx,
  word: string,
  wanted: Wanted<R>,
): Promise<R> {
  const { verb, nothing = `nothing to ${verb}`, prefer, isVerdict } = wanted;
  const fits = (repair: Repair): repair is R => wanted.fits(repair);
  const id = idIn(word);
  if (id !== undefined) {
    const found = (await visibleRepairs(ctx)).find((each) => each.id === id);
    if (!found) throw usage(`You have no repair ${id} here. See /feedback history.`);
    const { state } = found;
    if (!fits(found)) throw usage(`Repair ${id} is ${state}, so there is ${nothing}.`);
    return found;
  }
  const fitting = (await listedRepairs(ctx))
    .filter(fits)
    .filter((each) => word === "" || hasSkill(each, word));
  if (fitting.length === 0) throw usage(`There is ${nothing}. See /feedback history.`);
  const here = fitting.filter((each) =>
    isVerdict || isOperator(ctx) ? isDecidedHere(ctx, each) : isRequester(each, ctx.origin),
  );
  const chosen = here.length === 1 ? here[0] : prefer?.(here);
  if (chosen) return chosen;
  const lines = fitting.slice(-20).map((each) => describe(ctx, each));
  throw usage(`Say which one, as in /feedback ${verb} ${fitting.at(-1)?.id}:\n${lines.join("\n")}`);
}
