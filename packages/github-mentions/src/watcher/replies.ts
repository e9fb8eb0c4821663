import { type Post, type Subject, threadName } from "../github/post.ts";
import { readThread } from "../github/threads.ts";
import type { Request } from "../store/schemas.ts";
import { notify } from "./notify.ts";
import { DAY, type Session } from "./session.ts";
import { markersIn, noticeText, replyCopy, replyMarker, wordsFor } from "./wording.ts";

/** The bot's posts in one thread, and what may have caused them. */
interface Written {
  since: number;
  marked: Map<string, Post>;
  unmarked: Post[];
  /** Approved people's mentions. The Python plugin may have taken one that we have no record of. */
  asks: Post[];
}

/** Looks for the bot's replies, reading each thread once. Ask about the oldest request first. */
export class ReplyFinder {
  readonly #session: Session;
  readonly #threads = new Map<string, Promise<Written>>();

  constructor(session: Session) {
    this.#session = session;
  }

  /**
   * A reply without a marker goes to the oldest request that lacks one. When a wrong guess would
   * lose the request (`beSure`), it counts only if no other request could have caused it.
   */
  async find(id: string, request: Request, beSure: boolean): Promise<Post | undefined> {
    const name = threadName(request.subject);
    let reading = this.#threads.get(name);
    const since = request.asked_at - (beSure ? DAY : 0);
    if (!reading || (await reading).since > since) reading = this.#read(request.subject, since);
    this.#threads.set(name, reading);
    const { marked, unmarked, asks } = await reading;
    const own = marked.get(replyMarker(id));
    if (own || unmarked.length === 0) return own;
    const others = [...this.#session.tracesOf(request.subject)]
      .filter(([other]) => other !== id)
      .map(([, trace]) => trace);
    const hasRival = (): boolean =>
      others.some(({ asked_at }) => asked_at > since) ||
      asks.some(({ url, createdAt }) => url !== request.url && createdAt > since);
    if (beSure && hasRival()) return undefined;
    const claimed = new Set(others.map(({ reply_url }) => reply_url));
    return unmarked.find(
      ({ url, createdAt }) => createdAt >= request.asked_at && !claimed.has(url),
    );
  }

  async #read(subject: Subject, since: number): Promise<Written> {
    const { github, watch, setup } = this.#session;
    const { bot, allowed_authors } = setup.settings;
    const written: Written = { since, marked: new Map(), unmarked: [], asks: [] };
    for await (const { thread, posts } of readThread(github, subject, since)) {
      for (const post of posts) {
        const login = post.author.login.toLowerCase();
        const isBot = watch.identity ? post.author.id === watch.identity.bot_id : login === bot;
        // By login and by a plain search, as the Python plugin took them.
        if (
          !isBot &&
          allowed_authors.includes(login) &&
          post.body.toLowerCase().includes(`@${bot}`)
        )
          written.asks.push(post);
        // An inline reply comes with a review that has no text.
        if (!isBot || post.body === "" || post.nodeId === thread.opening?.nodeId) continue;
        const markers = markersIn(post.body);
        for (const marker of markers) written.marked.set(marker, post);
        if (markers.length === 0) written.unmarked.push(post);
      }
    }
    return written;
  }
}

/** Settles a request, forgets its text, and copies the reply to the chat. */
export async function markAnswered(
  session: Session,
  id: string,
  request: Request,
  reply: Post,
): Promise<void> {
  const changed = await session.change(id, request, {
    status: "answered",
    reply_url: reply.url,
    body: undefined,
    announcement: undefined,
    due_at: undefined,
    error: undefined,
  });
  if (!changed) return;
  session.setup.log.info(`${request.url} was answered in ${reply.url}`);
  // The Python plugin's -discord routes deliver a copy themselves.
  if (request.route.endsWith("-discord")) return;
  const text = noticeText(request, wordsFor(request).answered, replyCopy(reply.body), reply.url);
  await notify(session, request, "answered", text);
}
