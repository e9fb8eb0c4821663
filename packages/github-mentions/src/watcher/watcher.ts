import { errorMessage, isPluginError } from "@hermes/plugin-sdk";
import type { Setup } from "../setup.ts";
import { takeLocks } from "../store/locks.ts";
import { Courier } from "./deliver.ts";
import { listNotifications, scanThreads } from "./discover.ts";
import { Follower } from "./follow.ts";
import { pinAuthors, verifyBot } from "./identity.ts";
import { announce } from "./notify.ts";
import { DAY, Session } from "./session.ts";

/** How often the queue and the hooks' records are looked at. Only polls go to GitHub's inbox. */
const TICK_SECONDS = 5;
/** A shorter outage mends itself, and loses nothing. */
const OUTAGE_SECONDS = 900;

/** Finds requests, delivers them and follows them. No stage waits for another's success. */
export class Watcher {
  readonly #session: Session;
  readonly #courier: Courier;
  readonly #follower: Follower;
  #verified = false;
  #nextPollAt = 0;
  #intervalSeconds = 0;
  #nextSweepAt: number;
  #lastError = "";
  #outage: { since: number; isTold: boolean } | undefined;

  constructor(session: Session) {
    this.#session = session;
    this.#courier = new Courier(session);
    this.#follower = new Follower(session);
    this.#nextSweepAt = session.setup.now() + DAY;
  }

  /** Rejects only if the token is not the bot's. An outage is waited out. */
  async verify(): Promise<boolean> {
    if (this.#verified) return true;
    try {
      await verifyBot(this.#session);
      this.#verified = true;
    } catch (error) {
      if (isPluginError(error, "refused")) throw error;
      this.#session.fail("checking the token", error);
    }
    return this.#verified;
  }

  /** Queues what is new on GitHub. */
  async poll(): Promise<void> {
    const session = this.#session;
    const { setup } = session;
    if (await this.verify()) {
      await this.#attempt("polling", async () => {
        await pinAuthors(session);
        await this.#attempt("listing notifications", async () => {
          this.#intervalSeconds = await listNotifications(session);
          await session.changeWatch(() => ({ last_poll: setup.now() }));
        });
        await scanThreads(session);
      });
    }
    this.#nextPollAt = setup.now() + Math.max(setup.settings.poll_seconds, this.#intervalSeconds);
  }

  /** Does whatever is due. Returns what went wrong. `isOnly` says that no other step follows. */
  async step(isOnly = false): Promise<string[]> {
    const session = this.#session;
    const { setup } = session;
    await this.#attempt("reading the state", () => this.#refresh());
    await this.#courier.deliverDue();
    // The other stages send notices, which a gateway cannot pass on before it has its chats.
    const { isStarting } = setup.gateway();
    const polls = setup.now() >= this.#nextPollAt && (isOnly || !isStarting);
    if (polls) {
      await this.poll();
      await this.#courier.deliverDue();
    }
    if (!isStarting) {
      await this.#attempt("sending notices", () => announce(session));
      await this.#follower.followAll();
    }
    return this.#record(polls);
  }

  async #refresh(): Promise<void> {
    const session = this.#session;
    const { nudges, requests } = session.store;
    for (const id of nudges.ids()) {
      nudges.remove(id);
      session.track(id, await requests.get(id));
    }
    if (session.setup.now() < this.#nextSweepAt) return;
    this.#nextSweepAt = session.setup.now() + DAY;
    await session.reload();
  }

  async #record(polled: boolean): Promise<string[]> {
    const session = this.#session;
    const { log, now } = session.setup;
    const errors = [...new Set(session.errors.splice(0))];
    const message = errors.at(-1);
    const isNews = message !== undefined && message !== this.#lastError;
    if (polled) this.#tellOfOutage(message);
    if (polled || isNews) {
      this.#tellOfLostRequests();
      for (const error of errors) log.warn(error);
      this.#lastError = message ?? "";
      await session
        .changeWatch(({ last_error }) => ({
          worker: { pid: process.pid, heartbeat: now() },
          last_error: message === undefined ? last_error : { at: now(), message },
        }))
        .catch((error) => log.error(errorMessage(error)));
    }
    return errors;
  }

  #tellOfOutage(error: string | undefined): void {
    const { notice, now, command } = this.#session.setup;
    if (error === undefined) {
      this.#outage = undefined;
      notice("outage", undefined);
      return;
    }
    this.#outage ??= { since: now(), isTold: false };
    if (this.#outage.isTold || now() - this.#outage.since < OUTAGE_SECONDS) return;
    this.#outage.isTold = true;
    notice("outage", `Polls keep meeting an error. Run "${command} doctor". The latest: ${error}`);
  }

  /** A request's own notice goes nowhere unless a chat was chosen and can be reached. */
  #tellOfLostRequests(): void {
    const { setup } = this.#session;
    const lost = this.#session.countLost();
    const advice = `"${setup.command} status" says why; retry or drop each`;
    const text = `Requests from GitHub that could not be started or got no reply: ${lost}. ${advice}.`;
    setup.notice("lost-requests", lost > 0 ? text : undefined);
  }

  async #attempt(what: string, work: () => Promise<void>): Promise<void> {
    await work().catch((error) => this.#session.fail(what, error));
  }
}

/** One poll that locks, stores and sends nothing. Returns whether it all worked. */
export async function dryRun(setup: Setup, print: (line: string) => void): Promise<boolean> {
  const notifier = { ...setup.notifier, send: async (): Promise<void> => undefined };
  const log = { ...setup.log, info: (): void => undefined };
  const session = await Session.open({ ...setup, notifier, log }, true);
  await new Watcher(session).poll();
  const queued = [...session.open.values()].filter(({ status }) => status === "queued");
  for (const { url, author } of queued) print(`would start ${url} from @${author.login}`);
  for (const error of session.errors) setup.log.warn(error);
  print(`Dry run as @${setup.settings.bot}: ${queued.length} to start, nothing sent or stored.`);
  return session.errors.length === 0;
}

/** Runs the one worker until `setup.signal` aborts, or for one poll. Returns whether that worked. */
export async function runWatcher(
  setup: Setup,
  { once = false, ready }: { once?: boolean; ready?: () => void } = {},
): Promise<boolean> {
  setup.token();
  setup.secret();
  const locks = await takeLocks(setup);
  let session: Session | undefined;
  let failure: string | undefined;
  try {
    session = await Session.open(setup, false);
    const watcher = new Watcher(session);
    // A refused token should keep it from showing as connected, but a slow GitHub should not.
    const patience = setTimeout(() => ready?.(), 3000);
    await watcher.verify().finally(() => clearTimeout(patience));
    ready?.();
    setup.notice("stopped", undefined);
    while (!setup.signal.aborted) {
      const errors = await watcher.step(once);
      if (once) return errors.length === 0;
      await setup.sleep(TICK_SECONDS);
    }
  } catch (error) {
    if (setup.signal.aborted) return true;
    failure = errorMessage(error);
    setup.notice("stopped", `The worker has stopped, so no mention is answered: ${failure}`);
    throw error;
  } finally {
    const last_error = failure ? { last_error: { at: setup.now(), message: failure } } : {};
    await session
      ?.changeWatch(() => ({ worker: undefined, ...last_error }))
      .catch((error) => setup.log.error(errorMessage(error)));
    locks.release();
  }
  return true;
}
