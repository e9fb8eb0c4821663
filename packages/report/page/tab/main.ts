import type { PageHost } from "@hermes/plugin-sdk";
import chartStyle from "uplot/dist/uPlot.min.css";
import { PAGE_WINDOWS } from "../../src/page-windows.ts";
import type { TabReport } from "../../src/tab/types.ts";
import { dropCharts, redrawCharts } from "../chart.ts";
import { type Child, element, fill, picker } from "../dom.ts";
import sharedStyle from "../style.css";
import { headingOf, ledgersOf, modelsOf, summaryOf, warningsOf } from "../view.ts";
import { limitsOf } from "./limits.ts";
import { button, message, Panel } from "./panel.ts";
import tabStyle from "./style.css";
import { type Ask, turnsSection } from "./turns.ts";

// The script of the dashboard's tab.

const WINDOWS = Object.keys(PAGE_WINDOWS);
/** It outlasts a visit to another tab. */
let chosenWindow = "7d";

function noLedger(profile: string): HTMLElement {
  const option = profile === "default" ? "" : ` --profile ${profile}`;
  return message(
    "No ledger to report on",
    element("p", {}, "A ledger records what this tab shows. Add one, then restart Hermes:"),
    element("code", {}, `hermes-plugins add usage-ledger${option}`),
  );
}

function unread(): HTMLElement {
  const text = "The warnings above say why. Put that right, then refresh.";
  return message("No ledger could be read", element("p", {}, text));
}

function nothingRecorded(): HTMLElement {
  const text =
    chosenWindow === "all"
      ? "Figures appear after the agent's first turn."
      : "No ledger has a row in this window. Try a longer one.";
  return message("Nothing recorded", element("p", {}, text));
}

function partsOf(report: TabReport, profile: string, ask: Ask): Child[] {
  const { view, limits, hasTimelines } = report;
  if (view.ledgers.length === 0) return [view.warnings.length > 0 ? unread() : noLedger(profile)];
  if (view.ledgers.every(({ periods }) => periods.rows.length === 0)) {
    return [nothingRecorded(), limitsOf(limits)];
  }
  return [
    ...summaryOf(view),
    limitsOf(limits),
    hasTimelines && turnsSection(ask),
    modelsOf(view),
    ...ledgersOf(view, 1),
  ];
}

function profilePicker(names: string[], current: string, choose: (name: string) => void): Child {
  const select = element("select", {}, ...names.map((name) => new Option(name, name)));
  select.value = current;
  select.addEventListener("change", () => choose(select.value));
  return names.length > 1 && element("label", { class: "profile" }, "Profile", select);
}

export default function mount(root: ShadowRoot, host: PageHost): void {
  const panel = new Panel("view");
  const status = element("p", { class: "status", role: "status" });
  const profiles = element("span");
  let chosenProfile: string | undefined;

  async function findProfile(): Promise<string> {
    const { names, current } = await host.profiles();
    chosenProfile ??= current;
    const choose = (name: string): void => {
      chosenProfile = name;
      load();
    };
    fill(profiles, profilePicker(names, chosenProfile, choose));
    return chosenProfile;
  }

  async function request(): Promise<[TabReport, string, Ask]> {
    const profile = chosenProfile ?? (await findProfile());
    const window = chosenWindow;
    const ask: Ask = <T>(query: object) =>
      host.request({ ...query, window }, profile) as Promise<T>;
    return [await ask<TabReport>({ part: "report" }), profile, ask];
  }

  function load(): void {
    status.textContent = "Loading…";
    const shown = panel.load(request, ([report, profile, ask]) => {
      dropCharts();
      status.textContent = `${headingOf(report.view)} · as of ${report.made}`;
      // Some warnings last as long as a version of Hermes, so they open only if they are all there is.
      const warnings = warningsOf(report.view, report.view.ledgers.length === 0);
      return [warnings, ...partsOf(report, profile, ask)];
    });
    void shown.then((hasFailed) => {
      if (hasFailed) status.textContent = "";
    });
  }

  const windows = picker(
    "Window",
    Object.values(PAGE_WINDOWS),
    WINDOWS.indexOf(chosenWindow),
    (index) => {
      chosenWindow = WINDOWS[index] ?? chosenWindow;
      load();
    },
  );
  const tools = element("div", { class: "tools" }, profiles, button("Refresh", load));
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(chartStyle + sharedStyle + tabStyle);
  root.adoptedStyleSheets = [sheet];
  const header = element("div", { class: "bar" }, windows, tools);
  root.append(element("div", { class: "tab" }, header, status, panel.element));
  host.onThemeChange(redrawCharts);
  host.signal.addEventListener("abort", dropCharts);
  load();
}
