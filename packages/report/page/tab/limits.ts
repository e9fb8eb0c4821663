import type { TabLimit } from "../../src/tab/types.ts";
import { type Child, element, notes, shareBar } from "../dom.ts";

const NEARLY = 0.8;

function meter({ name, text, fraction, isReached, note }: TabLimit["uses"][number]): HTMLElement {
  const level = isReached ? "reached" : fraction >= NEARLY ? "nearly" : "";
  return element(
    "li",
    { class: level },
    element("bdi", {}, name || "everyone"),
    element("b", {}, text),
    shareBar(fraction),
    element("small", {}, note),
    isReached
      ? element("span", { class: "flag" }, "reached")
      : element("small", { class: "figure" }, `${Math.floor(100 * fraction)}%`),
  );
}

export function limitsOf(limits: readonly TabLimit[]): Child {
  const cards = limits.map(({ title, uses, cut }) =>
    element(
      "section",
      {},
      element("h2", {}, title),
      uses.length > 0
        ? element("ul", { class: "shares" }, ...uses.map(meter))
        : element("p", { class: "empty" }, "Unused in this period."),
      notes(cut ? [cut] : []),
    ),
  );
  return cards.length > 0 && element("div", { id: "caps", class: "columns" }, ...cards);
}
