import { PluginError } from "../errors.ts";
import { suggest } from "../text/nearest.ts";
import { isPeriod } from "./calendar.ts";
import { isGrouping, type LedgerDeclaration, recentColumns } from "./declaration.ts";
import type { RowShape } from "./fields.ts";
import { ROLES, summaryColumns } from "./metrics.ts";
import { singular } from "./words.ts";

type Declaration = LedgerDeclaration<RowShape>;

const RESERVED_WORDS = ["all", "day", "recent", "clear", "session", "help", "today", "yesterday"];
const PERIOD_KEYS = ["summary", "total", "totalLabel", "leftAligned"];
const GROUPING_KEYS = [
  ...PERIOD_KEYS,
  "order",
  "by",
  "heading",
  "dimension",
  "unlisted",
  "ownerOnly",
  "shared",
  "sources",
  "name",
];
const METRIC_KEYS = ["of", "meaning", "heading", "role", "aggregate", "failuresOf"];
export const LEDGER_KEYS: readonly string[] = Object.keys({
  command: 0,
  file: 0,
  title: 0,
  noun: 0,
  hooks: 0,
  limits: 0,
  row: 0,
  formerNames: 0,
  session: 0,
  whose: 0,
  groups: 0,
  metrics: 0,
  headline: 0,
  perModel: 0,
  summary: 0,
  order: 0,
  total: 0,
  totalLabel: 0,
  leftAligned: 0,
  periods: 0,
  recent: 0,
  recentHeadline: 0,
  recentWhere: 0,
  recentTitle: 0,
  recentLeftAligned: 0,
  footer: 0,
  vitalFooter: 0,
  empty: 0,
  revise: 0,
  where: 0,
  prepare: 0,
  timelines: 0,
} satisfies Record<keyof Declaration, 0>);

/** Refuses a declaration that would fail later or in silence, for authors whose editor checks no types. */
export class Checker {
  readonly #command: string;

  constructor(command: string) {
    this.#command = command;
  }

  that(holds: unknown, fault: string): void {
    if (!holds) throw new PluginError("invalid_plugin", `the ledger /${this.#command}: ${fault}`);
  }

  names(where: string, names: readonly string[], known: readonly string[]): void {
    for (const name of names.filter((each) => !known.includes(each))) {
      this.that(false, `${where} names "${name}", which is unknown; ${suggest(name, known)}`);
    }
  }

  keys(where: string, object: object | undefined, known: readonly string[]): void {
    this.names(where, Object.keys(object ?? {}), known);
  }
}

function checkRow({ row, formerNames }: Declaration, check: Checker): void {
  for (const [name, declared] of Object.entries(row)) {
    check.that(name !== "ts", "every row has ts already; take it out of row");
    check.that(
      typeof declared?.write === "function",
      `make row.${name} with field, such as field.label(40)`,
    );
    check.that(/^[a-zA-Z]\w*$/.test(name) && !(name in {}), `"${name}" cannot name a field`);
  }
  const ids = Object.values(row).filter(({ isId }) => isId);
  check.that(ids.length <= 1, "a row has one field.id(); give it a list of the parts");
  check.keys("formerNames", formerNames, Object.keys(row));
  for (const [name, former] of Object.entries(formerNames ?? {})) {
    check.that(
      Array.isArray(former) && !former.some((each) => Object.hasOwn(row, each)),
      `formerNames.${name} must list names that are no longer in row`,
    );
  }
}

function checkMetrics({ metrics = {}, headline, perModel }: Declaration, check: Checker): void {
  for (const [key, metric] of Object.entries(metrics)) {
    check.that(/^[a-z][a-z0-9_]*$/.test(key), `the metric "${key}" needs a key in snake_case`);
    check.keys(`metrics.${key}`, metric, METRIC_KEYS);
    check.that(
      typeof metric.of === "function" && metric.meaning,
      `write metrics.${key} as { of: count(), meaning: "What it counts" }`,
    );
    check.names(`metrics.${key}.role`, metric.role ? [metric.role] : [], ROLES);
    const attempts = metric.failuresOf ? [metric.failuresOf] : [];
    check.names(`metrics.${key}.failuresOf`, attempts, Object.keys(metrics));
  }
  check.names("headline", headline ?? [], Object.keys(metrics));
  check.names("perModel", perModel ?? [], Object.keys(metrics));
}

export function checkDeclaration(declaration: Declaration): void {
  const { file, title, row, groups, metrics, summary, periods, recent, session } = declaration;
  const check = new Checker(declaration.command);
  const checkPicker = (where: string, pick: unknown): void =>
    check.names(where, typeof pick === "function" ? [] : [`${pick}`], ["ts", ...Object.keys(row)]);
  const checkTable = (label: string, own = summary): void => {
    const keys = [own ?? []].flat().filter((part) => typeof part === "string");
    check.names("summary", keys, Object.keys(metrics ?? {}));
    const headings = [label];
    for (const { name, measure } of summaryColumns(own, metrics)) {
      check.that(
        typeof measure === "function",
        `summary.${name} must be a measure, such as count()`,
      );
      check.that(!headings.includes(name), `two columns are headed "${name}"; rename one`);
      headings.push(name);
    }
  };

  check.keys("the declaration", declaration, LEDGER_KEYS);
  check.keys("periods", periods, [...PERIOD_KEYS, "order"]);
  check.keys("revise", declaration.revise, ["key", "merge"]);
  check.that(/^[a-z][a-z0-9_-]{0,60}\.jsonl$/.test(file), "name its file like stops.jsonl");
  check.that(title, "add a title");
  check.that(
    row && groups && (metrics || summary) && recent,
    "it needs row, groups, metrics and recent",
  );
  checkRow(declaration, check);
  checkMetrics(declaration, check);
  checkTable("", periods?.summary);
  check.that(Object.keys(groups).length > 0, "add at least one grouping to groups");
  for (const [word, group] of Object.entries(groups)) {
    check.that(/^[a-z][a-z-]*$/.test(word), `the grouping "${word}" must be a lower-case word`);
    check.that(
      !RESERVED_WORDS.includes(word) && !isPeriod(word),
      `"${word}" is taken; rename that grouping`,
    );
    const grouping = isGrouping(group) ? group : { by: group };
    check.keys(`groups.${word}`, grouping, GROUPING_KEYS);
    checkPicker(`groups.${word}`, grouping.by);
    if (grouping.name !== undefined) checkPicker(`groups.${word}.name`, grouping.name);
    check.that(
      !grouping.ownerOnly || word !== Object.keys(groups)[0],
      `"${word}" is the default grouping, which everyone needs; put another first`,
    );
    checkTable(grouping.heading ?? singular(word), grouping.summary);
  }
  for (const [name, column] of recentColumns(recent)) {
    check.that(name !== "when", "recent starts with when already; take it out");
    checkPicker(`recent.${name}`, typeof column === "object" ? column.value : column);
  }
  const recentHeadings = recentColumns(recent).map(([name]) => name);
  check.names("recentHeadline", declaration.recentHeadline ?? [], recentHeadings);
  if (session !== undefined) checkPicker("session", session);
  if (declaration.whose !== undefined) checkPicker("whose", declaration.whose);
}
