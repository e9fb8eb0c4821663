import type { PageCell } from "../src/page-types.ts";

export type Child = Node | string | undefined | false;

/** Strings become text nodes. The page never parses markup, so a label cannot become any. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  fill(node, ...children);
  return node;
}

/** Replaces what `parent` holds. */
export function fill(parent: ParentNode, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child) => child !== undefined && child !== false));
}

/** A part of a track, both as fractions of its length. The figure is always in text beside it. */
export function shareBar(length: number, start = 0): HTMLElement {
  const part = element("span", { class: length > 0 ? "part" : "part bare" });
  // The page's policy forbids style attributes, but not this.
  part.style.setProperty("--length", `${100 * length}%`);
  part.style.setProperty("--start", `${100 * start}%`);
  return element("span", { class: "track", "aria-hidden": "true" }, part);
}

let pickers = 0;

/** A row of radio buttons, which the arrow keys move through. */
export function picker(
  name: string,
  choices: readonly string[],
  chosen: number,
  choose: (index: number) => void,
): HTMLElement {
  const group = `picker-${pickers++}`;
  const labels = choices.map((choice, index) => {
    const input = element("input", { type: "radio", name: group });
    input.checked = index === chosen;
    input.addEventListener("change", () => choose(index));
    return element("label", {}, input, element("span", {}, choice));
  });
  return element("div", { class: "picker", role: "radiogroup", "aria-label": name }, ...labels);
}

export function notes(lines: readonly string[]): HTMLElement | undefined {
  if (lines.length === 0) return undefined;
  return element("ul", { class: "notes" }, ...lines.map((line) => element("li", {}, line)));
}

export function textOf(cell: PageCell | undefined): string {
  return Array.isArray(cell) ? cell[1] : String(cell ?? "-");
}

export function numberOf(cell: PageCell | undefined): number | null {
  const value = Array.isArray(cell) ? cell[0] : cell;
  return typeof value === "number" ? value : null;
}
