import { errorMessage } from "@hermes/plugin-sdk";
import { GitHub } from "../github/client.ts";
import { type Subject, threadName } from "../github/post.ts";
import { loadMarkdownParser } from "../mentions.ts";
import type { Setup } from "../setup.ts";
import { importPythonState } from "../store/python-state.ts";
import type { Request, ThreadRecord, Watch } from "../store/schemas.ts";
import { Store } from "../store/store.ts";
import { sha256 } from "../text.ts";

export const HOUR = 3600;
export const DAY = 24 * HOUR;
export const RETENTION_SECONDS = 90 * DAY;

/** What stays in memory of a request after it is settled. */
export type Trace = Pick<Request, "status" | "asked_at" | "reply_url">;

/** A comment is one request however often it is edited. */
export function requestId(nodeId: string): string {
  return sha256(`node\n${nodeId}`);
}

export function backoffSeconds(first: number, failures: number): number {
  return Math.min(first * 2 ** (failures - 1), HOUR);
}

/** One watcher's view of its state. Records are read once, then kept in step as they change. */
export class Session {
  readonly setup: Setup;
  readonly store: Store;
  readonly github: GitHub;
  watch: Watch;
  pythonKeys = new Set<string>();
  /** The requests that still need something. */
  readonly open = new Map<string, Request>();
  /** The threads that await a scan. */
  readonly dueThreads = new Map<string, ThreadRecord>();
  /** What has gone wrong since the watcher last looked. */
  readonly errors: string[] = [];
  readonly #traces = new Map<string, Map<string, Trace>>();

  private constructor(setup: Setup, store: Store, watch: Watch) {
    this.setup = setup;
    this.store = store;
    this.watch = watch;
    this.github = new GitHub(setup, watch.limits);
  }

  static async open(setup: Setup, dryRun: boolean): Promise<Session> {
    const store = new Store(setup, dryRun);
    const session = new Session(setup, store, await store.watch());
    session.pythonKeys = await importPythonState(setup, store);
    session.watch = await store.watch();
    await loadMarkdownParser();
    await session.reload();
    return session;
  }

  /** Reads every record, and deletes those past the retention time. */
  async reload(): Promise<void> {
    const { requests, threads, activity } = this.store;
    const report = (error: unknown): void => this.fail("reading the state", error);
    const now = this.setup.now();
    this.#traces.clear();
    for (const [id, request] of await requests.all(report)) {
      const settled = request.due_at === undefined && request.status !== "dead";
      if (settled && request.asked_at < now - RETENTION_SECONDS - DAY) requests.remove(id);
      else this.track(id, request);
    }
    for (const [id, thread] of await threads.all(report)) {
      if (thread.due_at !== undefined) this.dueThreads.set(id, thread);
      else if (thread.notified_at < now - RETENTION_SECONDS) threads.remove(id);
    }
    for (const [id, { at }] of await activity.all(report)) {
      if (at < now - 2 * DAY) activity.remove(id);
    }
  }

  /** Notes a failure and lets the rest go on. Stopping is no failure, and passes through. */
  fail(what: string, error: unknown): void {
    this.setup.signal.throwIfAborted();
    this.errors.push(`${what}: ${errorMessage(error)}`);
  }

  /** The requests of one thread, by id. */
  tracesOf(subject: Subject): Map<string, Trace> {
    const name = threadName(subject).toLowerCase();
    const traces = this.#traces.get(name) ?? new Map<string, Trace>();
    this.#traces.set(name, traces);
    return traces;
  }

  /** The requests that were given up on, or never answered, and await `retry` or `drop`. */
  countLost(): number {
    return [...this.#traces.values()]
      .flatMap((traces) => [...traces.values()])
      .filter(({ status }) => status === "dead" || status === "silent").length;
  }

  track(id: string, request: Request | undefined): void {
    if (request?.due_at === undefined) this.open.delete(id);
    else this.open.set(id, request);
    if (!request) return;
    const { status, asked_at, reply_url } = request;
    this.tracesOf(request.subject).set(id, { status, asked_at, reply_url });
  }

  /** Changes a request, unless `retry` or `drop` got there first. Returns it if it was changed. */
  async change(
    id: string,
    known: Request,
    changes: Partial<Request>,
  ): Promise<Request | undefined> {
    let changed: Request | undefined;
    const current = await this.store.requests.update(id, (old) => {
      if (old?.status === known.status && old.work_id === known.work_id) {
        changed = { ...old, ...changes };
      }
      return changed;
    });
    this.track(id, current);
    return changed;
  }

  async changeWatch(change: (old: Watch) => Partial<Watch>): Promise<void> {
    const limits = { ...this.github.limits };
    this.watch = await this.store.changeWatch((old) => ({ ...change(old), limits }));
  }
}
