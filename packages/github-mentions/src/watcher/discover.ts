import { errorMessage } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";
import { failedWith } from "../github/failure.ts";
import { moment, type Post, repoName, type Subject, threadName } from "../github/post.ts";
import { readThread } from "../github/threads.ts";
import { OVERLAP_SECONDS } from "../store/python-state.ts";
import type { ThreadRecord } from "../store/schemas.ts";
import { sha256, timestamp } from "../text.ts";
import { isAllowedRepo, judge } from "./judge.ts";
import { backoffSeconds, DAY, HOUR, type Session } from "./session.ts";
import { take } from "./take.ts";

/** What one poll reads of one list. The next poll goes on from there. */
const PAGES_PER_POLL = 10;
/** Times have whole seconds and replicas lag, so a change this fresh may not be the last. */
const SETTLING_SECONDS = 10;
const MOST_TRIES_WHEN_GONE = 8;
const NEIGHBOURS = 20;

const notification = z.object({
  id: z.coerce.string(),
  updated_at: moment,
  repository: z.object({ full_name: repoName }),
  subject: z.object({
    type: z.string(),
    title: z.string(),
    url: z.string().nullish(),
    latest_comment_url: z.url().nullish().catch(undefined),
  }),
});

async function markChanged(session: Session, item: z.output<typeof notification>): Promise<void> {
  const { type, title, url, latest_comment_url } = item.subject;
  const subject: Subject = {
    repo: item.repository.full_name,
    type,
    title,
    number: /\/(?:issues|pulls|discussions|commits)\/([0-9a-f]{1,64})$/.exec(url ?? "")?.[1],
    latest_comment_url: latest_comment_url ?? undefined,
  };
  if (!isAllowedRepo(session, subject.repo)) return;
  const { start = 0, cursor = 0 } = session.watch;
  // A notification can come long after its comment.
  const reach = Math.max(start, cursor - DAY);
  const id = sha256(item.id);
  // Polls overlap, so most notifications are known. Only the worker writes a thread's record.
  const known = await session.store.threads.get(id);
  if (known && known.notified_at >= item.updated_at) return;
  const record = await session.store.threads.update(id, (old) => {
    const unfinished = old?.due_at !== undefined || old?.error !== undefined;
    return {
      ...old,
      subject,
      notified_at: item.updated_at,
      since: old && unfinished ? old.since : Math.max(reach, old?.since ?? 0),
      due_at: session.setup.now(),
      failures: 0,
    };
  });
  if (record?.due_at !== undefined) session.dueThreads.set(id, record);
}

/** Notes which threads changed, whatever the reason given. Returns GitHub's poll interval. */
export async function listNotifications(session: Session): Promise<number> {
  const { cursor = 0, listing, last_modified } = session.watch;
  const pages = session.github.pages("/notifications", z.unknown(), {
    all: true,
    participating: true,
    since: timestamp(cursor - OVERLAP_SECONDS),
    per_page: 50,
    page: listing?.page ?? 1,
    headers: last_modified && !listing ? { "if-modified-since": last_modified } : {},
  });
  let began = listing?.began;
  let interval = 0;
  let read = 0;
  for await (const { items, headers, next } of pages) {
    const listedAt = began ?? Math.floor(session.github.now());
    began = listedAt;
    interval = Math.min(Number(headers["x-poll-interval"]) || interval, HOUR);
    for (const item of items) {
      const parsed = notification.safeParse(item);
      if (!parsed.success) session.fail("a notification was skipped", "it has an unknown shape");
      else {
        await markChanged(session, parsed.data).catch((error) => {
          // A damaged record must not stop the others, but a full disk must hold the cursor.
          if (error?.code !== "damaged_state") throw error;
          session.fail("a thread was skipped", error);
        });
      }
    }
    const modified = String(headers["last-modified"] ?? "");
    const settled = Date.parse(modified) / 1000 <= listedAt - SETTLING_SECONDS;
    const isOnlyPage = read === 0 && !listing;
    // A 304 need not repeat the header.
    const kept = items.length === 0 && !modified ? last_modified : undefined;
    await session.changeWatch(() =>
      next
        ? { listing: { page: next, began: listedAt }, last_modified: undefined }
        : {
            listing: undefined,
            cursor: listedAt,
            last_modified: isOnlyPage && settled ? modified : kept,
          },
    );
    if (++read >= PAGES_PER_POLL) break;
  }
  return interval;
}

/** Judges a thread's new posts. Returns what to remember of the thread. */
async function scan(session: Session, record: ThreadRecord): Promise<Partial<ThreadRecord>> {
  const { github, setup } = session;
  const { subject, since, resume, notified_at } = record;
  const began = resume?.began ?? Math.floor(github.now());
  const failures: unknown[] = [];
  const neighbours: Post[] = [];
  let read = 0;
  let unfinished: ThreadRecord["resume"];
  for await (const { thread, posts, next } of readThread(
    github,
    subject,
    since,
    resume?.position,
  )) {
    for (const post of posts) {
      try {
        const verdict = await judge(session, thread, post, since, neighbours);
        if (verdict.take) await take(session, thread, post, verdict.askedAt, neighbours);
        else setup.log.debug(`skipped ${post.url}: ${verdict.reason}`);
      } catch (error) {
        setup.signal.throwIfAborted();
        failures.push(error);
      }
      if (neighbours.push(post) > NEIGHBOURS) neighbours.shift();
    }
    if (++read > PAGES_PER_POLL && next.page) {
      unfinished = { position: next, began };
      break;
    }
  }
  if (failures.length > 0) throw failures[0];
  if (unfinished) return { resume: unfinished };
  return {
    resume: undefined,
    since: Math.max(since, began - OVERLAP_SECONDS),
    due_at: began >= notified_at + SETTLING_SECONDS ? undefined : setup.now(),
  };
}

/** Scans the changed threads, oldest first. One that fails waits alone. */
export async function scanThreads(session: Session): Promise<void> {
  const { setup, store, dueThreads, github } = session;
  const due = [...dueThreads]
    .filter(([, { due_at = 0 }]) => due_at <= setup.now())
    .sort(([, a], [, b]) => a.notified_at - b.notified_at);
  for (const [id, record] of due) {
    let changes: Partial<ThreadRecord>;
    try {
      changes = { ...(await scan(session, record)), failures: 0, error: undefined };
    } catch (error) {
      session.fail(threadName(record.subject), error);
      if (github.limits.rest > setup.now() || failedWith(error, "credentials")) return;
      if (failedWith(error, "limit")) continue;
      const failures = record.failures + 1;
      // Its next notification wakes it again, with nothing skipped.
      const rests = failedWith(error, "gone") && failures >= MOST_TRIES_WHEN_GONE;
      const due_at = rests ? undefined : setup.now() + backoffSeconds(30, failures);
      changes = { failures, due_at, error: errorMessage(error) };
    }
    const changed = { ...record, ...changes };
    await store.threads.update(id, () => changed);
    if (changed.due_at === undefined) dueThreads.delete(id);
    else dueThreads.set(id, changed);
  }
}
