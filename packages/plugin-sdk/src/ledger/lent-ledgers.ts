import { errorMessage, PluginError } from "../errors.ts";
import type {
  LedgerBorrower,
  Ledgers,
  MissingLedger,
  Neighbour,
  OpenLedgers,
} from "../services/ledgers.ts";
import { cutText, singleLine } from "../text/plain.ts";
import { parseArguments, vocabularyOf } from "./arguments.ts";
import { type DescribedLedger, withMetrics } from "./derived-metrics.ts";
import { helpText } from "./help.ts";
import type { LedgerData } from "./ledger-data.ts";
import { ledgerOf } from "./ledger-of.ts";
import { renderReport } from "./render/render.ts";
import type { Query, ReadOptions } from "./report/report.ts";
import type { Timelines } from "./timelines.ts";

interface Installed {
  name: string;
  running: Neighbour;
  data: LedgerData;
}

const quoted = (word: string): string => `"${cutText(singleLine(word), 60, "…")}"`;
const readOnly = (): PluginError =>
  new PluginError("usage", "Nothing was deleted: ledgers can only be read from here.");

/** The default grouping, even if its command has no word for it, and the listed ones. */
function offeredGroups({ groups, listedGroups }: LedgerData): string[] {
  return [...new Set([...groups.slice(0, 1), ...listedGroups])];
}

/** What its plugin keeps for owners: the whole command, or some of its words. */
function ownerOnlyOf({ running, data }: Installed): boolean | readonly string[] {
  return running.plugin.commands?.[data.command]?.ownerOnly ?? false;
}

/** One ledger, bound to a context of its own plugin and of the borrower's caller. */
async function bind(
  installed: Installed,
  { call, ctx: borrowers }: LedgerBorrower,
): Promise<DescribedLedger> {
  const { name, running, data } = installed;
  // A plugin that asks from its own handler would wait for itself.
  if (name !== borrowers.name) await running.caughtUp();
  const ctx = running.context(call);
  const ownerOnly = ownerOnlyOf(installed);
  if (ownerOnly === true) await ctx.owners.require();
  const reserved = [...(data.ownerGroups ?? []), ...(Array.isArray(ownerOnly) ? ownerOnly : [])];
  const isOwner = await ctx.owners.includes();
  const hidden = isOwner ? [] : reserved;
  const isShown = (word: string): boolean => !hidden.includes(word);
  const groups = data.groups.filter(isShown);
  const listedGroups = data.listedGroups.filter(isShown);
  const ledger = await withMetrics({ ...data, groups, listedGroups }, ctx);

  async function reading<T>(
    queries: readonly Query[],
    { signal, onProgress }: ReadOptions = {},
    read: (options: ReadOptions) => Promise<T>,
  ): Promise<T> {
    const words = queries.flatMap(({ recent, group = data.groups[0], across = [] }) =>
      recent ? "recent" : [group, ...across],
    );
    if (!words.every((word = "") => isShown(word))) await ctx.owners.require();
    return running.enter(() => read({ signal, onProgress }));
  }

  const { timelines, limits } = ledger;
  return {
    ...ledger,
    timelines: timelines && {
      list: (_, query) => running.enter(() => timelines.list(ctx, query)),
      open: (_, id) => running.enter(() => timelines.open(ctx, id)),
    },
    limits: isOwner && limits ? () => running.enter(() => limits(ctx)) : undefined,
    dimensions: Object.fromEntries(
      Object.entries(ledger.dimensions).filter(([word]) => isShown(word)),
    ),
    query: (_, query = {}, given) =>
      reading([query], given, (options) => ledger.query(ctx, query, options)),
    queryAll: (_, queries, given) =>
      reading(queries, given, (options) => ledger.queryAll(ctx, queries, options)),
    queryPooled: ([source], queries, given) =>
      reading(queries, given, (options) =>
        ledger.queryPooled([{ name: source?.name ?? "", ctx }], queries, options),
      ),
    scan: (_, window, visit, given) =>
      reading([], given, (options) => ledger.scan(ctx, window, visit, options)),
    ...{ append: undefined, flush: undefined, slashCommand: undefined },
    clear: () => Promise.reject(readOnly()),
  };
}

export function lentLedgers(borrower: LedgerBorrower): Ledgers {
  const { ctx, around } = borrower;

  async function findAll(): Promise<{ all: Installed[]; failures: MissingLedger[] }> {
    const unloaded = (await around.host.loadLedgers?.(ctx.name)) ?? [];
    const all = [...around.loaded.values()].flatMap((running) => {
      const data = ledgerOf(running.plugin);
      return data ? { name: running.plugin.name, running, data } : [];
    });
    const failures = unloaded.map(({ ledger, message }) => ({
      ledger,
      message: `Left out: ${message}`,
    }));
    return { all: all.sort((a, b) => a.name.localeCompare(b.name, "en")), failures };
  }

  async function find(given: string): Promise<DescribedLedger> {
    const word = given.trim().toLowerCase().replace(/^\//, "").replaceAll("_", "-");
    const { all, failures } = await findAll();
    const found =
      all.find(({ name }) => name === word) ?? all.find(({ data }) => data.command === word);
    if (found) return bind(found, borrower);
    const failure = failures.find(({ ledger }) => ledger === word);
    if (failure) throw new PluginError("unavailable", `${word}: ${failure.message}`);
    const names = all.map(({ name }) => name).join(", ");
    const advice = names ? `Use one of ${names}.` : "None is installed.";
    throw new PluginError("usage", `There is no ledger ${quoted(given)}. ${advice}`);
  }

  async function open(): Promise<OpenLedgers> {
    const { all, failures } = await findAll();
    const isOwner = await ctx.owners.includes();
    const ledgers: OpenLedgers["ledgers"] = [];
    for (const installed of all.filter((each) => isOwner || ownerOnlyOf(each) !== true)) {
      const { name } = installed;
      try {
        ledgers.push({ name, data: await bind(installed, borrower), sources: [{ name: "", ctx }] });
      } catch (error) {
        failures.push({ ledger: name, message: `Left out: ${errorMessage(error)}` });
      }
    }
    return { ledgers, failures };
  }

  async function findTimelines(): Promise<Timelines | undefined> {
    const found = (await findAll()).all.find(({ data }) => data.timelines);
    return found && (await bind(found, borrower)).timelines;
  }

  return {
    open,
    timelines: async (query = {}) => (await findTimelines())?.list(ctx, query),
    timeline: async (id) => (await findTimelines())?.open(ctx, id),
    list: async () =>
      (await open()).ledgers.map(({ name, data }) => {
        const { title, command, metrics, dimensions, headline, perModel } = data;
        const groups = offeredGroups(data);
        return { name, title, command, groups, metrics, dimensions, headline, perModel };
      }),
    query: async (name, query, options) => (await find(name)).query(ctx, query, options),
    scan: async (name, window, visit, options) =>
      (await find(name)).scan(ctx, window, visit, options),
    async ask(name, words = "", { format = "text", signal } = {}) {
      const ledger = await find(name);
      if (/(?:^|\s)clear(?:\s|$)/i.test(words)) throw readOnly();
      const vocabulary = vocabularyOf({ ...ledger, listedGroups: offeredGroups(ledger) });
      const request = parseArguments(words, vocabulary, { now: ctx.now(), timeZone: ctx.timeZone });
      if (request.action === "unknown") {
        if (ledger.ownerGroups?.includes(request.word)) await ctx.owners.require();
        const windows = `12h, 7d, today, yesterday, 2026-06-01, 2026-06 or all`;
        const views = [...vocabulary.groups, "recent"].join(", ");
        const advice = `Give a window (${windows}) and one of ${views}.`;
        throw new PluginError("usage", `Unknown word ${quoted(request.word)}. ${advice}`);
      }
      if (request.action !== "report")
        return { text: helpText(ledger, format, { isReadOnly: true }) };
      const report = await ledger.query(ctx, request.query, { signal });
      const parts = await renderReport(report, { format, isWide: request.isWide });
      return { text: parts.join("\n\n"), report };
    },
  };
}
