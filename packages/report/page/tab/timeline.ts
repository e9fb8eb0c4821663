import type { TabStep, TabTimeline, TabTurn } from "../../src/tab/types.ts";
import { type Child, element, notes, shareBar } from "../dom.ts";

export function outcomeFlag({ outcome, failures }: TabTurn): Child {
  if (outcome !== "completed") return element("span", { class: "flag" }, outcome);
  return failures > 0 && element("span", { class: "flag" }, `${failures} failed`);
}

function whereTimeWent({ spent }: TabTimeline): Child[] {
  const parts = spent.map(({ kind, seconds }) => {
    const part = element("span", { class: kind });
    part.style.flexGrow = String(1000 * seconds);
    return part;
  });
  const keys = spent.map(({ kind, duration }) =>
    element("li", { class: kind }, `${kind} `, element("b", {}, duration)),
  );
  return [
    element("div", { class: "spent", "aria-hidden": "true" }, ...parts),
    element("ul", { class: "keys", "aria-label": "Where the time went" }, ...keys),
  ];
}

function stepLine(step: TabStep, whole: number): HTMLElement {
  const { kind, name, status, detail, duration } = step;
  const title = element(
    "span",
    { class: "what" },
    element("bdi", {}, name),
    element("small", {}, step.isSideCall ? "side call" : kind),
    status !== "ok" && element("span", { class: "flag" }, status),
    detail !== "" && element("small", {}, element("bdi", {}, detail)),
  );
  title.style.setProperty("--depth", String(step.depth));
  const bar = shareBar(step.seconds / whole, step.start / whole);
  return element("li", { class: `${kind} ${status}` }, title, bar, element("b", {}, duration));
}

/** A bar for each step, placed along the turn's length. */
export function timelineOf(timeline: TabTimeline): Child[] {
  const { when, about, duration, seconds, steps, cut } = timeline;
  return [
    element("h3", {}, `${when} · ${duration} `, outcomeFlag(timeline)),
    element("p", { class: "about" }, about),
    ...whereTimeWent(timeline),
    element(
      "ol",
      { class: "steps", tabindex: "0", "aria-label": "Steps" },
      ...steps.map((step) => stepLine(step, seconds || 1)),
    ),
    notes(cut ? [cut] : []),
  ];
}
