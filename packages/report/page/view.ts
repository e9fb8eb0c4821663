import type { PageFigure, PageLedger, PageShares, PageView } from "../src/page-types.ts";
import { chart } from "./chart.ts";
import { type Child, element, notes, picker, shareBar } from "./dom.ts";
import { sortableTable } from "./table.ts";

// One window of the report, as both the file and the dashboard's tab show it.

/** By ledger: the index of the table in view, which outlasts a change of window. */
const chosenTables = new Map<string, number>();

function comparison({ previous, change }: PageFigure): HTMLElement | undefined {
  if (previous === undefined || previous === "-") return undefined;
  return element(
    "span",
    { class: "before" },
    change !== "" && element("b", {}, change),
    change !== "new" && ` was ${previous}`,
  );
}

function tile({ name, title, figures: [lead, ...rest] }: PageLedger): HTMLElement {
  const others = rest.filter(({ text }) => text !== "-");
  const link = element(
    "a",
    { class: "tile", href: `#ledger-${name}` },
    element("span", { class: "title" }, title),
    lead && element("span", { class: "lead" }, element("strong", {}, lead.text), ` ${lead.name}`),
    lead && comparison(lead),
    ...others.map((figure) =>
      element(
        "span",
        { class: "more" },
        `${figure.name} ${figure.text}${figure.change && ` (${figure.change})`}`,
      ),
    ),
  );
  // A browser finds no anchor inside a shadow root, and a host's router owns the address.
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const root = link.getRootNode() as Document | ShadowRoot;
    const section = root.getElementById(`ledger-${name}`);
    section?.scrollIntoView();
    section?.focus({ preventScroll: true });
  });
  return link;
}

function breakdown(ledger: PageLedger): HTMLElement {
  const tables = [...ledger.tables, ledger.periods];
  const holder = element("div");
  const show = (index: number): void => {
    const table = tables[index] ?? ledger.periods;
    chosenTables.set(ledger.name, index);
    holder.replaceChildren(sortableTable(table, `${ledger.title} by ${table.name}`));
  };
  const chosen = chosenTables.get(ledger.name) ?? 0;
  show(chosen);
  const choices = picker(
    `${ledger.title}: grouping`,
    tables.map(({ name }) => name),
    chosen,
    show,
  );
  return element("div", {}, element("div", { class: "bar" }, choices), holder);
}

function ledgerSection(ledger: PageLedger, view: PageView, profiles: number): HTMLElement {
  const only = ledger.profiles.length < profiles ? `, only in ${ledger.profiles.join(", ")}` : "";
  const isEmpty = ledger.periods.rows.length === 0;
  return element(
    "section",
    { id: `ledger-${ledger.name}`, tabindex: "-1" },
    element("h2", {}, ledger.title, " ", element("small", {}, `/${ledger.command}${only}`)),
    isEmpty
      ? element("p", { class: "empty" }, `${view.label}: ${ledger.empty}.`)
      : element("div", { class: "split" }, chart(ledger, view.axis), breakdown(ledger)),
    notes(ledger.notes),
  );
}

function shareList({ name, shares }: PageShares): HTMLElement {
  const lines = shares.map(({ label, text, fraction }) =>
    element("li", {}, element("bdi", {}, label), element("b", {}, text), shareBar(fraction)),
  );
  return element(
    "section",
    {},
    element("h2", {}, `Spend by ${name}`),
    element("ul", { class: "shares" }, ...lines),
  );
}

export function headingOf({ label, against }: PageView): string {
  return against ? `${label}, against ${against}` : label;
}

export function warningsOf({ warnings }: PageView, isOpen = true): Child {
  const title = warnings.length === 1 ? "1 warning" : `${warnings.length} warnings`;
  const box = element(
    "details",
    { class: "warnings" },
    element("summary", {}, title),
    notes(warnings),
  );
  box.open = isOpen;
  return warnings.length > 0 && box;
}

/** Each ledger's leading figures, and where the money went. */
export function summaryOf(view: PageView): Child[] {
  return [
    element("nav", { class: "tiles", "aria-label": "Ledgers" }, ...view.ledgers.map(tile)),
    notes(view.notes),
    view.spending.length > 0 &&
      element("div", { id: "spending", class: "columns" }, ...view.spending.map(shareList)),
  ];
}

export function modelsOf({ models, modelNotes }: PageView): Child {
  return (
    models.rows.length > 0 &&
    element(
      "section",
      { id: "models" },
      element("h2", {}, "Models"),
      sortableTable(models, "Models"),
      notes(modelNotes.length > 0 ? [modelNotes.join(" ")] : []),
    )
  );
}

/** `profiles` is how many the report covers. */
export function ledgersOf(view: PageView, profiles: number): Child[] {
  return view.ledgers.map((ledger) => ledgerSection(ledger, view, profiles));
}
