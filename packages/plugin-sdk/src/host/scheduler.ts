import type { Call } from "../call.ts";
import type { BaseContext, Task } from "../context.ts";
import { errorMessage } from "../errors.ts";
import { isRecord } from "../hooks/fields.ts";
import type { Plugin } from "../plugin.ts";
import { cronOf, nextTime } from "../schedule.ts";
import { fileStore } from "../storage/file-store.ts";
import { type StateDefinition, type StateStore, stateIn } from "../storage/state.ts";
import { DOCUMENTS, type PluginStore, type Store } from "../storage/store.ts";
import type { Facilities } from "./host.ts";

/** A timer stands still while the machine sleeps, so the wall clock is read this often. */
const LONGEST_SLEEP_SECONDS = 300;
const RETRY_SECONDS = 30;

export interface ScheduleRun {
  /** When it began, in epoch seconds. */
  at: number;
  /** `started` is a run that is going on, or whose process ended first. */
  outcome: "started" | "done" | "failed";
  error?: string;
}

interface Entry {
  cron: string;
  /** Every time up to this one is dealt with. */
  since: number;
  last?: ScheduleRun | undefined;
}

type Stored = Record<string, Entry>;

const definition: StateDefinition<Stored> = {
  version: 1,
  omitInitial: true,
  initial: () => ({}),
  // Checked by hand so that the dispatcher does not have to load zod.
  schema: {
    safeParse: (data) =>
      isRecord(data) &&
      Object.values(data).every((it) => isRecord(it) && typeof it.since === "number")
        ? { success: true, data: data as Stored }
        : { success: false, error: { issues: [{ path: [], message: "not a record of runs" }] } },
  },
};

const runsIn = (store: PluginStore): StateStore<Stored> =>
  stateIn(store.document(DOCUMENTS.schedules), definition);

export interface ScheduleStatus {
  name: string;
  /** Absent if the schedule is off. */
  cron: string | undefined;
  last: ScheduleRun | undefined;
  /** In epoch seconds. It lies in the past if a run is owed. */
  next: number | undefined;
}

/** The last and next run of each of a plugin's schedules. `settings` are the parsed ones. */
export async function readSchedules(
  home: string | Store,
  plugin: Plugin,
  {
    settings,
    timeZone,
    now = Date.now() / 1000,
  }: { settings: unknown; timeZone?: string | undefined; now?: number },
): Promise<ScheduleStatus[]> {
  const store = typeof home === "string" ? fileStore(home) : home;
  const stored = await runsIn(store.forPlugin(plugin.name)).read();
  return Object.entries(plugin.schedules ?? {}).map(([name, schedule]) => {
    const cron = cronOf(schedule, settings);
    const entry = stored[name];
    const since = entry && entry.cron === cron ? entry.since : now;
    const next = cron === undefined ? undefined : nextTime(cron, since, timeZone);
    return { name, cron, last: entry?.last, next };
  });
}

/** What a scheduler needs of the running plugin. */
interface Scheduled {
  plugin: Plugin;
  settings: unknown;
  store: PluginStore;
  around: Facilities;
  context(call: Call): BaseContext;
  enter<T>(work: () => T): T;
  after(seconds: number, task: Task): unknown;
  report(where: string, error: unknown): void;
}

/** Keeps one schedule of a running plugin. Processes take turns through a lease and a record. */
export class Scheduler {
  readonly #running: Scheduled;
  readonly #name: string;
  readonly #runs: StateStore<Stored>;

  constructor(running: Scheduled, name: string) {
    this.#running = running;
    this.#name = name;
    this.#runs = runsIn(running.store);
  }

  /** Runs what is due, then sleeps until the next time. */
  async keep(): Promise<void> {
    let wakeAt: number | undefined = this.#now() + RETRY_SECONDS;
    try {
      const lease = await this.#running.store.lease(`schedule-${this.#name}`);
      if (lease) wakeAt = await this.#runIfDue().finally(() => lease.release());
    } catch (error) {
      this.#tell(`could not be kept: ${errorMessage(error)}`);
      throw error;
    } finally {
      if (wakeAt !== undefined) this.#sleepUntil(wakeAt);
    }
  }

  #now(): number {
    return this.#running.around.clock.now();
  }

  #tell(fault: string | undefined): void {
    const name = `schedule ${this.#name}`;
    this.#running.context({}).notice(name, fault && `the ${name} ${fault}`);
  }

  #sleepUntil(time: number): void {
    const seconds = Math.min(Math.max(time - this.#now(), 0), LONGEST_SLEEP_SECONDS);
    this.#running.after(seconds, () => (this.#now() < time ? this.#sleepUntil(time) : this.keep()));
  }

  /** Returns the next time. A time is recorded before it runs, so that a crash cannot repeat it. */
  async #runIfDue(): Promise<number | undefined> {
    const { plugin, settings, around } = this.#running;
    const name = this.#name;
    const schedule = plugin.schedules?.[name];
    const cron = (schedule && cronOf(schedule, settings)) ?? "";
    const after = (time: number): number | undefined => nextTime(cron, time, around.host.timeZone);
    const now = this.#now();
    const due = await this.#runs.update((stored) => {
      if (cron === "" && !stored[name]) return undefined;
      // A new or changed schedule owes nothing for the past.
      const entry =
        stored[name]?.cron === cron ? stored[name] : { ...stored[name], cron, since: now };
      stored[name] = entry;
      const time = after(entry.since);
      if (time !== undefined && time <= now) {
        stored[name] = { cron, since: now, last: { at: now, outcome: "started" } };
      }
      return time;
    });
    if (due === undefined || due > now) return due;
    let last: ScheduleRun = { at: now, outcome: "done" };
    try {
      const ctx = { ...this.#running.context({ unprompted: true }), due };
      await this.#running.enter(() => schedule?.run(ctx));
    } catch (error) {
      this.#running.report(`the schedule ${name}`, error);
      last = { at: now, outcome: "failed", error: errorMessage(error) };
    }
    this.#tell(last.error && `failed: ${last.error}`);
    await this.#runs.update((stored) => {
      stored[name] = { cron, since: now, last };
    });
    return after(now);
  }
}
