import { errorMessage, inlineText } from "@hermes/plugin-sdk";
import { failedWith } from "../github/failure.ts";
import { reactWithEyes } from "../github/threads.ts";
import type { Request } from "../store/schemas.ts";
import { approvalOf, isAllowedRepo } from "./judge.ts";
import { notify } from "./notify.ts";
import { markAnswered, ReplyFinder } from "./replies.ts";
import { backoffSeconds, type Session } from "./session.ts";
import { postToHermes } from "./webhook.ts";
import { noticeText, wordsFor } from "./wording.ts";

const MOST_FAILURES = 8;
const SETTLING_SECONDS = 10;

function whyNoLongerAllowed(session: Session, { author, subject }: Request): string | undefined {
  const approved =
    author.id === undefined
      ? session.setup.settings.allowed_authors.includes(author.login)
      : approvalOf(session, { id: author.id });
  if (!approved) return `@${author.login} is no longer in allowed_authors`;
  return isAllowedRepo(session, subject.repo) ? undefined : "its repository is no longer allowed";
}

/** Hands queued requests to Hermes, oldest first. One that fails waits alone. */
export class Courier {
  readonly #session: Session;
  #pausedUntil = 0;
  #knownRuns: string[] | undefined;

  constructor(session: Session) {
    this.#session = session;
    // A gateway that starts this worker can call itself running before the first delivery.
    this.#pauseIfStarting();
  }

  /**
   * A starting gateway queues requests, and replays them a second or two after it calls itself
   * running. It can lose those that came just before that.
   */
  #pauseIfStarting(): void {
    const { now, gateway } = this.#session.setup;
    const { runs, isStarting } = gateway();
    // A whole start can fall between two looks.
    const isNew = runs.some((run) => !(this.#knownRuns ?? runs).includes(run));
    this.#knownRuns = runs;
    if (isStarting || isNew) this.#pausedUntil = now() + SETTLING_SECONDS;
  }

  async deliverDue(): Promise<void> {
    const session = this.#session;
    const { now, gateway } = session.setup;
    this.#pauseIfStarting();
    if (now() < this.#pausedUntil) return;
    const due = [...session.open]
      .filter(([, { status, due_at = 0 }]) => status === "queued" && due_at <= now())
      .sort(([, a], [, b]) => a.asked_at - b.asked_at);
    const replies = new ReplyFinder(session);
    for (const [id, request] of due) {
      // A gateway that is about to restart would accept the request and then forget it.
      if (now() < this.#pausedUntil || gateway().isRestarting) return;
      await this.#deliver(id, request, replies).catch((error) => session.fail(request.url, error));
    }
  }

  async #deliver(id: string, request: Request, replies: ReplyFinder): Promise<void> {
    const session = this.#session;
    const { setup } = session;
    const refusal = whyNoLongerAllowed(session, request);
    if (refusal) return this.#bury(id, request, refusal);
    if (request.sent_at !== undefined) {
      // The last POST may have arrived, and a restarted Hermes would not know it again.
      if (session.store.activity.has(request.work_id)) return this.#started(id, request);
      try {
        const reply = await replies.find(id, request, true);
        if (reply) return await markAnswered(session, id, request, reply);
      } catch (error) {
        if (!failedWith(error, "gone")) {
          await session.change(id, request, { due_at: setup.now() + 30 });
          throw error;
        }
        // What the Python plugin queued has most likely never been sent, and it would have sent it.
        if (request.node_id) return this.#failed(id, request, errorMessage(error));
      }
    }
    const sending = await session.change(id, request, { sent_at: setup.now() });
    if (!sending) return;
    const { route, work_id, body = "", sent_at } = request;
    const outcome = await postToHermes(setup, { route, event: "mention", id: work_id, body });
    if (outcome.result === "accepted") return this.#started(id, sending);
    if (outcome.result === "unknown") return this.#failed(id, sending, outcome.reason);
    if (outcome.result === "refused" || outcome.result === "ignored") {
      return this.#failed(id, sending, outcome.reason, { sent_at });
    }
    // Hermes is down or busy. That is no fault of this request, and the next would fare no better.
    this.#pausedUntil = setup.now() + (outcome.result === "busy" ? 60 : 5);
    await session.change(id, sending, { sent_at, error: outcome.reason });
    session.fail("delivery", outcome.reason);
  }

  async #started(id: string, request: Request): Promise<void> {
    const { setup, github } = this.#session;
    const due_at = setup.now() + 15;
    await this.#session.change(id, request, {
      status: "running",
      accepted: true,
      due_at,
      error: undefined,
    });
    setup.log.info(`Hermes accepted ${request.url}`);
    if (!request.node_id) return;
    await reactWithEyes(github, request.node_id).catch((error) =>
      setup.log.warn(`could not react to ${request.url}: ${errorMessage(error)}`),
    );
  }

  async #failed(
    id: string,
    request: Request,
    error: string,
    more: Partial<Request> = {},
  ): Promise<void> {
    const failures = request.failures + 1;
    if (failures >= MOST_FAILURES) return this.#bury(id, request, error, more);
    const due_at = this.#session.setup.now() + backoffSeconds(30, failures);
    await this.#session.change(id, request, { ...more, failures, due_at, error });
    this.#session.fail(request.url, error);
  }

  async #bury(
    id: string,
    request: Request,
    error: string,
    more: Partial<Request> = {},
  ): Promise<void> {
    const session = this.#session;
    await session.change(id, request, { ...more, status: "dead", due_at: undefined, error });
    const advice = `${error}; then run "${session.setup.command} retry ${id.slice(0, 8)}"`;
    session.fail(`gave up on ${request.url}`, advice);
    await notify(
      session,
      request,
      "dead",
      noticeText(request, wordsFor(request).dead, inlineText(advice, 400)),
    );
  }
}
