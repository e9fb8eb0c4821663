import type { TabLimit } from "../../src/tab/types.ts";
import { type Child, element, notes, shareBar } from "../dom.ts";

const NEARLY = 0.8;

function meter({ name, text, fraction, isReached, note }: TabLimit["uses"][number]): HTMLElement {
  const level = isReached ? "reached" : fraction >= NEARLY ? "nearly" : "";
  return element(
    "li",
    { class: level },
    element("bdi", {}, name || "everyone"),
    isReached
      ? element("span", { class: "flag" }, "reached")
      : element("b", {}, `${Math.floor(100 * fraction)}%`),
    shareBar(fraction),
    element("p", { class: "use" }, element("span", {}, text), element("small", {}, note)),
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
