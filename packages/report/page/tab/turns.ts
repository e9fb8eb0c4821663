import type { TabTimeline, TabTurn, TabTurns } from "../../src/tab/types.ts";
import { type Child, element, fill, picker } from "../dom.ts";
import { Panel } from "./panel.ts";
import { outcomeFlag, timelineOf } from "./timeline.ts";

/** Asks about the window and the profile in view. */
export type Ask = <T>(query: Record<string, string>) => Promise<T>;

const ORDERS = ["recent", "slow", "failed"];
/** It outlasts a change of window. */
let order = "recent";

function choice(turn: TabTurn, isChosen: boolean, choose: () => void): HTMLElement {
  const input = element("input", { type: "radio", name: "turn" });
  input.checked = isChosen;
  input.addEventListener("change", choose);
  return element(
    "label",
    {},
    input,
    element("span", {}, turn.when, " ", outcomeFlag(turn)),
    element("b", {}, turn.duration),
    element("small", {}, turn.about),
  );
}

function listAndTimeline({ turns, total, first }: TabTurns, ask: Ask): Child[] {
  if (!first) {
    const none = order === "failed" ? "No turn failed in this window." : "No turns in this window.";
    return [element("p", { class: "empty" }, none)];
  }
  const timeline = new Panel("timeline");
  fill(timeline.element, ...timelineOf(first));
  const open = ({ id }: TabTurn): Promise<boolean> =>
    timeline.load(() => ask<TabTimeline>({ part: "turn", id }), timelineOf);
  const choices = turns.map((turn, index) => choice(turn, index === 0, () => open(turn)));
  const list = element(
    "div",
    {},
    element("div", { class: "turns", role: "radiogroup", "aria-label": "Turn" }, ...choices),
    total > turns.length &&
      element("p", { class: "about" }, `${turns.length} of ${total.toLocaleString("en")} turns`),
  );
  return [element("div", { class: "side-by-side" }, list, timeline.element)];
}

export function turnsSection(ask: Ask): HTMLElement {
  const panel = new Panel("turn-list");
  const load = (): Promise<boolean> =>
    panel.load(
      () => ask<TabTurns>({ part: "turns", order }),
      (answer) => listAndTimeline(answer, ask),
    );
  const orders = picker("Turns: order", ORDERS, ORDERS.indexOf(order), (index) => {
    order = ORDERS[index] ?? order;
    void load();
  });
  void load();
  const heading = element("div", { class: "bar" }, element("h2", {}, "Turns"), orders);
  return element("section", { id: "turns" }, heading, panel.element);
}
