import { errorMessage } from "@hermes/plugin-sdk";
import { threadName } from "../github/post.ts";
import type { Setup } from "../setup.ts";
import { isRunning } from "../store/locks.ts";
import { importPythonState } from "../store/python-state.ts";
import { type Request, STATUSES } from "../store/schemas.ts";
import { Store } from "../store/store.ts";
import { timestamp } from "../text.ts";

const SETTLED_SHOWN = 20;

type Time = string | null;

interface RequestSummary {
  id: string;
  status: Request["status"];
  url: string;
  author: string;
  asked_at: Time;
  reply_url: string | undefined;
  error: string | undefined;
}

export interface Status {
  initialized: boolean;
  cursor: Time;
  seen: number;
  pending: number;
  active: number;
  worker: { pid: number; heartbeat: Time } | null;
  last_poll: Time;
  last_error: { at: Time; message: string } | null;
  rate_limited_until: Time;
  authors: Record<string, number | null>;
  counts: Record<string, number>;
  requests: RequestSummary[];
  failing_threads: { thread: string; error: string }[];
  damaged: string[];
}

function time(seconds: number | undefined): Time {
  return seconds === undefined ? null : timestamp(seconds);
}

function summarise(id: string, request: Request): RequestSummary {
  const { status, url, author, asked_at, reply_url, error } = request;
  const asked = time(asked_at);
  return {
    id: id.slice(0, 8),
    status,
    url,
    author: author.login,
    asked_at: asked,
    reply_url,
    error,
  };
}

/** Needs no credentials, and writes nothing. */
export async function readStatus(setup: Setup): Promise<Status> {
  const store = new Store(setup, true);
  const log = { ...setup.log, info: (): void => undefined };
  const pythonKeys = await importPythonState({ ...setup, log }, store);
  const { cursor, worker, last_poll, last_error, limits, authors } = await store.watch();
  const damaged: string[] = [];
  const report = (error: unknown): void => void damaged.push(errorMessage(error));
  const all = [...(await store.requests.all(report))].sort(
    ([, a], [, b]) => b.asked_at - a.asked_at,
  );
  const count = (status: string): number => all.filter(([, each]) => each.status === status).length;
  const threads = [...(await store.threads.all(report)).values()];
  const limitedUntil = Math.max(limits.rest, limits.graphql);
  let settled = 0;
  return {
    initialized: cursor !== undefined,
    cursor: time(cursor),
    seen: new Set([...pythonKeys, ...all.map(([id]) => id)]).size,
    pending: count("queued"),
    active: count("running"),
    worker:
      worker && isRunning(worker.pid)
        ? { pid: worker.pid, heartbeat: time(worker.heartbeat) }
        : null,
    last_poll: time(last_poll),
    last_error: last_error ? { at: time(last_error.at), message: last_error.message } : null,
    rate_limited_until: limitedUntil > setup.now() ? time(limitedUntil) : null,
    authors: Object.fromEntries(authors.map(({ login, id }) => [login, id])),
    counts: Object.fromEntries(STATUSES.map((status) => [status, count(status)])),
    requests: all
      .filter(
        ([, { status }]) => !["answered", "dropped"].includes(status) || ++settled <= SETTLED_SHOWN,
      )
      .map(([id, request]) => summarise(id, request)),
    failing_threads: threads.flatMap(({ subject, error }) =>
      error ? [{ thread: threadName(subject), error }] : [],
    ),
    damaged,
  };
}
