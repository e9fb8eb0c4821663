import { failedWith } from "../github/failure.ts";
import type { Activity, Request } from "../store/schemas.ts";
import { notify } from "./notify.ts";
import { markAnswered, ReplyFinder } from "./replies.ts";
import { DAY, HOUR, type Session } from "./session.ts";
import { noticeText, wordsFor } from "./wording.ts";

const SILENT_AFTER_IDLE_SECONDS = 1800;
/** A turn that delegated its work ends, and another begins with the result. */
const SILENT_AFTER_END_SECONDS = 120;

function progressLine(
  request: Request,
  activity: Activity | undefined,
  now: number,
): string | undefined {
  const { reported, sent_at = now } = request;
  const words = wordsFor(request);
  if (now - sent_at < 30 || activity?.ended) return undefined;
  if (!activity) return reported ? undefined : words.waiting;
  const pause = reported?.steps === activity.steps ? 300 : 120;
  if (reported && now - reported.at < pause) return undefined;
  const idleMinutes = Math.floor((now - activity.at) / 60);
  return idleMinutes >= 2 ? words.idle(activity.steps, idleMinutes) : words.working(activity.steps);
}

/** Watches accepted requests until a reply appears, and says so when none does. */
export class Follower {
  readonly #session: Session;
  /** For each request, the end of a turn after which its thread was already read. */
  readonly #seenEnds = new WeakMap<Request, number>();

  constructor(session: Session) {
    this.#session = session;
  }

  async followAll(): Promise<void> {
    const session = this.#session;
    const replies = new ReplyFinder(session);
    const accepted = [...session.open]
      .filter(([, { status }]) => status !== "queued")
      .sort(([, a], [, b]) => a.asked_at - b.asked_at);
    for (const [id, request] of accepted) {
      await this.#follow(id, request, replies).catch((error) => session.fail(request.url, error));
    }
  }

  async #follow(id: string, request: Request, replies: ReplyFinder): Promise<void> {
    const session = this.#session;
    const now = session.setup.now();
    const { due_at = 0, status } = request;
    if (status !== "running" && due_at > now) return;
    const activity = await session.store.activity.get(request.work_id);
    const justEnded = activity?.ended && this.#seenEnds.get(request) !== activity.at;
    if (due_at <= now || justEnded) await this.#look(id, request, activity, replies);
    let current = session.open.get(id);
    if (current?.status !== "running") return;
    const line = session.setup.settings.progress && progressLine(current, activity, now);
    if (line && current.to) {
      const text = noticeText(current, line, "");
      await notify(session, current, `progress${now}`, text, "progress");
      const reported = { at: now, steps: activity?.steps ?? 0 };
      current = await session.change(id, current, { reported });
    }
    if (current && activity?.ended) this.#seenEnds.set(current, activity.at);
  }

  async #look(
    id: string,
    request: Request,
    activity: Activity | undefined,
    replies: ReplyFinder,
  ): Promise<void> {
    const session = this.#session;
    const { setup } = session;
    const now = setup.now();
    const { sent_at = now } = request;
    // Without a clear view of the thread, nothing can be called silent.
    let sure = true;
    const reply = await replies.find(id, request, false).catch((error) => {
      sure = failedWith(error, "gone");
      session.fail(`looking for the reply to ${request.url}`, error);
      return undefined;
    });
    if (reply) return markAnswered(session, id, request, reply);

    const idle = now - Math.max(activity?.at ?? 0, sent_at);
    const limit = activity?.ended ? SILENT_AFTER_END_SECONDS : SILENT_AFTER_IDLE_SECONDS;
    const fallsSilent = sure && request.status === "running" && idle >= limit;
    // A late reply still counts for a day, looked for less and less often.
    const givenUp = sure && request.status === "silent" && idle > DAY;
    const wait = Math.min(Math.max(idle / 4, setup.settings.poll_seconds), HOUR);
    const changed = await session.change(id, request, {
      status: fallsSilent ? "silent" : request.status,
      due_at: givenUp ? undefined : now + wait,
    });
    if (!changed || !fallsSilent) return;
    const advice = `check the agent's gh login ("${setup.command} doctor"), then run "${setup.command} retry ${id.slice(0, 8)}"`;
    session.fail(request.url, `no reply has appeared; ${advice}`);
    await notify(session, request, "silent", noticeText(request, wordsFor(request).silent));
  }
}
