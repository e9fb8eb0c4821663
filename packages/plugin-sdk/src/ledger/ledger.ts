import type { BaseContext } from "../context.ts";
import { PluginError } from "../errors.ts";
import { withinTime } from "../host/clock.ts";
import { perLoad } from "../per-load.ts";
import type { Command } from "../plugin.ts";
import { callersSession, noteSession, visibleRows } from "./caller.ts";
import { checkDeclaration } from "./check-declaration.ts";
import { ledgerCommand } from "./command.ts";
import { dimensionOf, isGrouping, type LedgerDeclaration, type Views } from "./declaration.ts";
import type { RowInput, RowOf, RowShape } from "./fields.ts";
import { INSTANCES } from "./instances.ts";
import type { LedgerData } from "./ledger-data.ts";
import { picker } from "./measures.ts";
import { describeMetrics, summaryColumns } from "./metrics.ts";
import {
  type Outcome,
  type PooledQuery,
  type PooledReport,
  type PooledSource,
  poolOutcomes,
} from "./report/pool.ts";
import { recentFold } from "./report/recent.ts";
import type { ReadOptions, Report } from "./report/report.ts";
import { type Reader, scanRows } from "./report/scan.ts";
import { summaryFold } from "./report/summary.ts";
import { findWarnings } from "./report/warnings.ts";
import { RowCodec, type StoredRow } from "./row-codec.ts";
import { SeenIds } from "./seen-ids.ts";
import { Writer } from "./store/writer.ts";
import { lastHours, type Window } from "./window.ts";

/** The version of `LedgerData`, which a plugin built on another copy of the SDK may also offer. */
export const LEDGER_VERSION = 1;

/** How long a report waits for queued rows before it goes on and says so. */
const FLUSH_PATIENCE_MS = 3000;

export interface Ledger<Shape extends RowShape> extends LedgerData<RowOf<Shape>> {
  /**
   * Queues a row, which is written within one turn of the event loop. It returns a promise only
   * when rows are piling up: return that from your handler, and the next event waits for the disk.
   */
  append(ctx: BaseContext, row: RowInput<Shape>): Promise<void> | undefined;
  /** Writes what is queued, or rejects with the cause. */
  flush(ctx: BaseContext): Promise<void>;
  /** Its slash command. `withLedger` adds it, unless the plugin has a command of that name. */
  slashCommand(description?: string): Command<BaseContext>;
}

interface Request extends Reader {
  timeZone: string | undefined;
  /** True for summaries alone, so a footer may itself scan the ledger. */
  hasFooter?: boolean;
  group?: string | undefined;
  across?: readonly string[] | undefined;
}

/** A ledger on its own, for a plugin that does more than record. Attach it with `withLedger`. */
export function createLedger<Shape extends RowShape>(
  declaration: LedgerDeclaration<Shape>,
): Ledger<Shape> {
  checkDeclaration(declaration as unknown as LedgerDeclaration<RowShape>);
  // The codec makes sure that stored rows have the declared shape.
  const views = declaration as unknown as Views<StoredRow>;
  const { command, title, file, noun = "row", hooks = [] } = declaration;
  const codec = new RowCodec(declaration.row, declaration.formerNames);
  const [idName = "", idField] = Object.entries(declaration.row).find(([, { isId }]) => isId) ?? [];
  const appendedIn = perLoad(() => new SeenIds());
  const sessionOf = views.session === undefined ? undefined : picker(views.session);
  const sessionField =
    typeof views.session === "string" ? declaration.row[views.session] : undefined;
  const whose = views.whose === undefined ? undefined : picker(views.whose);
  const groups = Object.keys(views.groups);
  const listedGroups = Object.entries(views.groups)
    .filter(([, group]) => !(isGrouping(group) && group.unlisted))
    .map(([word]) => word);
  const ownerGroups = Object.entries(views.groups)
    .filter(([, group]) => isGrouping(group) && group.ownerOnly)
    .map(([word]) => word);
  const isForOwners = (word: string): boolean =>
    groups.includes(word) ? ownerGroups.includes(word) : word === INSTANCES;
  const headlineHeadings =
    views.headline && summaryColumns(views.headline, views.metrics).map(({ name }) => name);
  const writerOf = perLoad((ctx) => new Writer(ctx.store.rows(file.replace(/\.jsonl$/, ""))));

  async function read(
    ctx: BaseContext,
    requests: readonly Request[],
    options: ReadOptions | undefined,
  ): Promise<Outcome[]> {
    const wantsSession = requests.some(({ window }) => window.session);
    if (!sessionOf && wantsSession) {
      throw new PluginError("usage", `/${command} records no sessions; choose another window`);
    }
    const session = wantsSession ? await callersSession(ctx, sessionField) : undefined;
    const isVisible = options?.everyone
      ? undefined
      : await visibleRows(ctx, { whose, sessionOf, sessionField });
    // Requests with the same window see the same rows, so they share one preparation.
    const windows = [...new Set(requests.map(({ window }) => window))];
    const askedIn = (window: Window): string[] =>
      requests.flatMap((each) => (each.window === window ? (each.across ?? each.group ?? []) : []));
    const prepared = await Promise.all(
      windows.map((window) => views.prepare?.(ctx, window, askedIn(window))),
    );
    const readers = windows.map((window, index): Reader => {
      const preparation = prepared[index];
      const own = requests.filter((request) => request.window === window);
      if (own.length === 1 && !preparation?.each && !idField && !isVisible) return own[0] as Reader;
      // Two processes, or one that restarted, can each have written the same call.
      const seen = new SeenIds();
      return {
        window,
        add(row) {
          if (isVisible && !isVisible(row)) return;
          if (idField && !seen.add(row[idName] as string)) return;
          if (preparation?.each?.(row) !== false) for (const { add } of own) add(row);
        },
      };
    });
    const writer = writerOf(ctx);
    let unwritten = 0;
    if (writer.waiting > 0) {
      const flushed = writer.flush(ctx).then(
        () => true,
        () => false,
      );
      if (!(await withinTime(flushed, FLUSH_PATIENCE_MS, () => false))) unwritten = writer.waiting;
    }
    const scan = await scanRows({ rows: writer.rows, codec, sessionOf, session }, readers, options);
    const footers = await Promise.all(
      windows.map((window, index) =>
        requests.some((each) => each.window === window && each.hasFooter)
          ? prepared[index]?.footer?.()
          : [],
      ),
    );
    return requests.map(({ window, timeZone }) => ({
      skipped: scan.skipped,
      oldest: scan.oldest,
      isOwnSession: !!window.session && !!session,
      isOwnOnly: !!isVisible,
      warnings: findWarnings(ctx, { hooks, writer, unwritten, scan, window, timeZone }),
      footer: footers[windows.indexOf(window)] ?? [],
    }));
  }

  async function queryPooled(
    sources: readonly PooledSource[],
    queries: readonly PooledQuery[],
    options?: ReadOptions,
  ): Promise<PooledReport[]> {
    const ctx = sources[0]?.ctx;
    if (!ctx) throw new PluginError("usage", `/${command} was given no home to read`);
    const isOwners = queries.some(
      ({ group = "", across = [], recent }) => !recent && [group, ...across].some(isForOwners),
    );
    if (isOwners && !options?.everyone) await ctx.owners.require();
    const now = ctx.now();
    const plans = queries.map((query) => {
      const {
        window = lastHours(24, now),
        timeZone = ctx.timeZone,
        recent,
        total,
        metrics,
        across,
      } = query;
      const group = recent ? undefined : (query.group ?? groups[0]);
      const fold =
        group === undefined
          ? recentFold(views, Math.max(1, Math.trunc(recent ?? 1)), now)
          : summaryFold(views, {
              word: group,
              across,
              now,
              timeZone,
              total,
              metrics,
              cuts: query.cuts,
            });
      const hasFooter = group !== undefined && !query.bare;
      return { window, timeZone, group, across, hasFooter, notBefore: query.notBefore, ...fold };
    });
    async function pass(
      open: typeof plans,
      tell?: ReadOptions["onProgress"],
    ): Promise<Outcome[][]> {
      const outcomes: Outcome[][] = [];
      for (const [index, source] of sources.entries()) {
        const requests = open.map((plan) => {
          const from = plan.notBefore?.[source.name] ?? 0;
          return from > (plan.window.from ?? 0)
            ? { ...plan, window: { ...plan.window, from } }
            : plan;
        });
        const onProgress = tell && ((part: number) => tell((index + part) / sources.length));
        outcomes.push(await read(source.ctx, requests, { ...options, onProgress }));
        for (const plan of open) await plan.endSource?.();
      }
      const unfinished: typeof plans = [];
      for (const plan of open) if (await plan.endPass?.()) unfinished.push(plan);
      if (unfinished.length > 0) await pass(unfinished);
      return outcomes;
    }
    const outcomes = await pass(plans, options?.onProgress);
    const reports: PooledReport[] = [];
    for (const [index, { window, timeZone, group, finish }] of plans.entries()) {
      const { footer, ...outcome } = poolOutcomes(
        sources,
        outcomes.map((each) => each[index] as Outcome),
      );
      const { isOwnSession, isOwnOnly } = outcomes[0]?.[index] ?? {};
      const table = await finish();
      const isList = group === undefined;
      reports.push({
        ...table,
        ...outcome,
        ledger: ctx.name,
        title: (isList && table.rowCount > 0 && views.recentTitle) || title,
        view: isList ? "recent" : "summary",
        group,
        window: isOwnSession ? { ...window, label: "this session" } : window,
        ...(isOwnOnly && { isOwnOnly }),
        leading: isList ? views.recentHeadline : headlineHeadings,
        vitalFooter: views.vitalFooter,
        now,
        timeZone,
        footer: isList ? [] : [...table.footer, ...footer],
      });
    }
    return reports;
  }

  const queryAll: LedgerData["queryAll"] = async (ctx, queries, options) => {
    const [{ group = "", recent } = {}, ...others] = queries;
    const grouping = recent || others.length > 0 ? undefined : views.groups[group];
    const sources = grouping && isGrouping(grouping) ? await grouping.sources?.(ctx) : undefined;
    const reports = await queryPooled(sources ?? [{ name: "", ctx }], queries, options);
    return reports.map(({ oldest: _, ...report }) => report);
  };

  const ledger: Ledger<Shape> = {
    version: LEDGER_VERSION,
    command,
    title,
    noun,
    file,
    fields: Object.keys(declaration.row),
    groups,
    listedGroups,
    ownerGroups,
    hasSessions: sessionOf !== undefined,
    isRevised: views.revise !== undefined,
    hooks,
    metrics: views.metrics && describeMetrics(views.summary, views.metrics),
    dimensions: Object.fromEntries(
      Object.entries(views.groups).map(([word, group]) => [word, dimensionOf(word, group)]),
    ),
    headline: views.headline,
    perModel: views.perModel,
    timelines: declaration.timelines,
    limits: declaration.limits,
    flush: (ctx) => writerOf(ctx).flush(ctx),
    queryAll,
    queryPooled,
    query: async (ctx, query = {}, options) => (await queryAll(ctx, [query], options))[0] as Report,
    async scan(ctx, window, visit, options) {
      const request = { window, timeZone: ctx.timeZone, add: visit as Reader["add"] };
      const { skipped, warnings } = (await read(ctx, [request], options))[0] as Outcome;
      return { skipped, warnings };
    },
    append(ctx, row) {
      const id = idField?.write((row as Record<string, never>)[idName]);
      if (id && !appendedIn(ctx).add(id as string)) return undefined;
      if (sessionOf) noteSession(ctx);
      const writer = writerOf(ctx);
      writer.add(codec.encode(row, ctx.at), ctx);
      // The writer's own background task reports a failure.
      return writer.isBehind ? writer.flush(ctx).catch(() => undefined) : undefined;
    },
    async clear(ctx) {
      const writer = writerOf(ctx);
      let deleted = await writer.discard();
      for (const key of ["rows-lost", "rows-unwritten"]) ctx.notice(key, undefined);
      await writer.rows.clear((row) => {
        if (codec.check(row)) deleted++;
      });
      return deleted;
    },
    slashCommand(description = `${title}, from the local ledger`) {
      return ledgerCommand(ledger as unknown as LedgerData, description);
    },
  };
  return ledger;
}
