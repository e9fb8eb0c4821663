import { cutText, singleLine } from "@hermes/plugin-sdk";
import { counted } from "@hermes/plugin-sdk/ledger";
import { PRICE_DATA } from "./price-list.ts";
import { callsOf, type Row } from "./row.ts";
import type { Settings } from "./settings.ts";

const MOST_NAMED_MODELS = 3;
const MOST_UNDERCOUNTS = 20;

/** What a reader must know about the figures of one report. */
export class Caveats {
  readonly #calls = { all: 0, imported: 0, subscription: 0, unpriced: 0, unreported: 0 };
  readonly #unknownModels = new Set<string>();
  readonly #undercounts = new Set<string>();

  /** Takes a row that has been priced. */
  note(row: Row): void {
    this.#calls.all++;
    this.#calls.imported += row.imported_calls;
    const { cost, undercount } = row;
    if (undercount && this.#undercounts.size < MOST_UNDERCOUNTS) this.#undercounts.add(undercount);
    if (typeof cost === "number") return;
    this.#calls[cost] += callsOf(row);
    if (cost === "unpriced" && this.#unknownModels.size <= MOST_NAMED_MODELS) {
      this.#unknownModels.add(row.model);
    }
  }

  lines({ prices }: Settings): string[] {
    const { all, imported, subscription, unpriced, unreported } = this.#calls;
    if (all === 0) return [];
    const names = [...this.#unknownModels].map((name, index) =>
      index < MOST_NAMED_MODELS ? cutText(singleLine(name), 60, "…") : "others",
    );
    const leftOut = new Set([...this.#undercounts].flatMap((text) => singleLine(text).split(", ")));
    return [
      imported > 0 &&
        `Imported rows (${counted(imported, "call")}) are per session, and count on its first day.`,
      `Costs are estimates in US dollars, from list prices of ${PRICE_DATA.date}${prices.length > 0 ? " and your own" : ""}.`,
      unpriced > 0 &&
        `The total is partial: no price is known for ${counted(unpriced, "call")} (${names.join(", ")}). Add it to the prices setting.`,
      unreported > 0 &&
        `The total is partial: ${counted(unreported, "call")} came without token counts.`,
      leftOut.size > 0 &&
        `The total is partial: the host did not count ${[...leftOut].join(", ")}.`,
      subscription > 0 &&
        `A subscription (plan) covers ${counted(subscription, "call")}; its fee is not included.`,
    ].filter((line) => line !== false);
  }
}
