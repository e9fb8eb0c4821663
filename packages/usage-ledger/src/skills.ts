import type { BaseContext } from "@hermes/plugin-sdk";
import type { LedgerData, Window } from "@hermes/plugin-sdk/ledger";
import { RecentMap } from "@hermes/plugin-sdk/turns";
import type { Row } from "./row.ts";
import type { Caller } from "./whose.ts";

const MOST_TURNS = 1024;

/** The skills that each running turn has loaded, its subagents' included. */
export class LoadedSkills {
  readonly #byTurn = new RecentMap<string, readonly string[]>(MOST_TURNS);

  of({ root_turn_id = "", skills = [] }: Caller = {}): readonly string[] {
    const viewed = this.#byTurn.get(root_turn_id);
    return viewed ? [...skills, ...viewed] : skills;
  }

  add({ root_turn_id }: Caller = {}, name: unknown = undefined): void {
    if (!root_turn_id || typeof name !== "string") return;
    this.#byTurn.set(root_turn_id, [...(this.#byTurn.get(root_turn_id) ?? []), name]);
  }
}

/** A turn's first calls come before it loads a skill, so its rows are read once beforehand. */
export async function skillsOfTurns(
  ctx: BaseContext,
  rows: LedgerData<Row>,
  window: Window,
): Promise<ReadonlyMap<string, readonly string[]>> {
  const byTurn = new Map<string, readonly string[]>();
  // Many turns have the same few skills, and share one list.
  const lists = new Map<string, readonly string[]>();
  await rows.scan(ctx, window, ({ turn, skills }) => {
    if (!turn || skills.length === 0) return;
    const all = [...new Set([...(byTurn.get(turn) ?? []), ...skills])];
    const key = all.join("\n");
    if (!lists.has(key)) lists.set(key, all);
    byTurn.set(turn, lists.get(key) ?? all);
  });
  return byTurn;
}
