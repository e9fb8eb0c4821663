import type { PageData } from "../src/page-types.ts";
import { dropCharts, redrawCharts } from "./chart.ts";
import { element, fill, picker } from "./dom.ts";
import { headingOf, ledgersOf, modelsOf, summaryOf, warningsOf } from "./view.ts";

// The script of `report --html`.

const THEMES = ["auto", "light", "dark"];
const NO_LEDGER = "No ledger to report on. Add one with: hermes-plugins add usage-ledger";
const UNREAD = "No ledger could be read. The warnings above say why.";

const data: PageData = JSON.parse(document.getElementById("data")?.textContent ?? "");
const main = element("main", { class: "view" });
const status = element("p", { class: "status", role: "status" });

function showView(index: number): void {
  const view = data.views[index];
  if (!view) return;
  dropCharts();
  status.textContent = headingOf(view);
  const whyEmpty = view.warnings.length > 0 ? UNREAD : NO_LEDGER;
  const parts =
    view.ledgers.length === 0
      ? [element("section", {}, element("p", { class: "empty" }, whyEmpty))]
      : [...summaryOf(view), modelsOf(view), ...ledgersOf(view, data.profiles.length)];
  fill(main, warningsOf(view), ...parts);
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
