import type { PageData, PageFigure, PageLedger, PageView } from "../src/page-types.ts";
import { chart, dropCharts, redrawCharts } from "./chart.ts";
import { element, notes, picker } from "./dom.ts";
import { sortableTable } from "./table.ts";

const THEMES = ["auto", "light", "dark"];

const data: PageData = JSON.parse(document.getElementById("data")?.textContent ?? "");
const main = element("main");
const status = element("p", { class: "status", role: "status" });
/** By ledger: the index of the table in view, which outlasts a change of window. */
const chosenTables = new Map<string, number>();

function comparison({ previous, change }: PageFigure): HTMLElement | undefined {
  if (previous === undefined || previous === "-") return undefined;
  return element(
    "span",
    { class: "before" },
    change !== "" && element("b", {}, change),
    ` was ${previous}`,
  );
}

function tile({ name, title, figures: [lead, ...rest] }: PageLedger): HTMLElement {
  const others = rest.filter(({ text }) => text !== "-");
  return element(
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

function ledgerSection(ledger: PageLedger, view: PageView): HTMLElement {
  const only =
    ledger.profiles.length < data.profiles.length ? `, only in ${ledger.profiles.join(", ")}` : "";
  const isEmpty = ledger.periods.rows.length === 0;
  return element(
    "section",
    { id: `ledger-${ledger.name}` },
    element("h2", {}, ledger.title, " ", element("small", {}, `/${ledger.command}${only}`)),
    isEmpty
      ? element("p", { class: "empty" }, `${view.label}: ${ledger.empty}.`)
      : element("div", { class: "split" }, chart(ledger, view.axis), breakdown(ledger)),
    notes(ledger.notes),
  );
}

function showView(index: number): void {
  const view = data.views[index];
  if (!view) return;
  dropCharts();
  status.textContent = view.against ? `${view.label}, against ${view.against}` : view.label;
  const parts = [
    view.warnings.length > 0 &&
      element(
        "section",
        { class: "warnings" },
        element("h2", {}, "Warnings"),
        notes(view.warnings),
      ),
    view.ledgers.length === 0
      ? element(
          "section",
          {},
          element(
            "p",
            { class: "empty" },
            "No ledger to report on. Add one with: hermes-plugins add usage-ledger",
          ),
        )
      : element("nav", { class: "tiles", "aria-label": "Ledgers" }, ...view.ledgers.map(tile)),
    notes(view.notes),
    view.models.rows.length > 0 &&
      element(
        "section",
        { id: "models" },
        element("h2", {}, "Models"),
        sortableTable(view.models, "Models"),
        notes(view.modelNotes.length > 0 ? [view.modelNotes.join(" ")] : []),
      ),
    ...view.ledgers.map((ledger) => ledgerSection(ledger, view)),
  ];
  main.replaceChildren(...parts.filter((part) => part instanceof Node));
}

function setTheme(index: number): void {
  document.documentElement.dataset.theme = THEMES[index];
  redrawCharts();
}

const about = `${data.profiles.length > 1 ? "Profiles" : "Profile"}: ${data.profiles.join(", ")} · ${data.made}`;
const windows = data.views.map(({ label }) => label.replace(/^last | recorded$/, ""));
document.body.append(
  element(
    "header",
    {},
    element(
      "div",
      { class: "bar" },
      element(
        "div",
        {},
        element("h1", {}, "Hermes report"),
        element("p", { class: "about" }, about),
      ),
      picker("Colours", THEMES, 0, setTheme),
    ),
    element(
      "div",
      { class: "bar windows" },
      picker("Window", windows, data.first, showView),
      status,
    ),
  ),
  main,
);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redrawCharts);
showView(data.first);
