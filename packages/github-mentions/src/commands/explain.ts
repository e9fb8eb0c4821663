import { PluginError, printableText } from "@hermes/plugin-sdk";
import { type Post, type Subject, subjectOfLink, type Thread } from "../github/post.ts";
import { readThread } from "../github/threads.ts";
import type { Setup } from "../setup.ts";
import type { Request } from "../store/schemas.ts";
import { pinAuthors, verifyBot } from "../watcher/identity.ts";
import { judge } from "../watcher/judge.ts";
import { requestId, Session } from "../watcher/session.ts";
import { usage } from "./arguments.ts";

/** Which post of its thread a link means. The Files tab spells an inline comment `#r123`. */
function anchorOf(link: string): string {
  const { hash } = new URL(link);
  return /^#(issue|discussion)-\d+$/.test(hash) ? "" : hash.replace(/^#r(?=\d)/, "#discussion_r");
}

function describeTaken(id: string, { status, reply_url, error }: Request): string {
  const detail = reply_url ?? error;
  return `Taken as request ${id.slice(0, 8)}, which is ${status}${detail ? `: ${detail}` : "."}`;
}

async function findPost(
  session: Session,
  subject: Subject,
  anchor: string,
): Promise<{ thread: Thread; post: Post; beside: Post[] }> {
  for await (const { thread, posts } of readThread(session.github, subject, 0)) {
    const post = posts.find(({ url }) => URL.canParse(url) && anchorOf(url) === anchor);
    if (post) return { thread, post, beside: posts.slice(0, posts.indexOf(post)) };
  }
  throw new PluginError(
    "refused",
    `that thread has no comment ${anchor}; it may have been deleted`,
  );
}

async function whyWaiting(session: Session, { repo, number }: Subject): Promise<string> {
  const threads = [...(await session.store.threads.all(() => undefined)).values()];
  const error = threads.find(
    ({ subject }) => subject.repo.toLowerCase() === repo.toLowerCase() && subject.number === number,
  )?.error;
  if (error) return `its thread could not be read: ${error}`;
  return `no poll has seen it. If the worker runs ("${session.setup.command} status") and the next poll misses it too, GitHub did not notify the bot in time: check the bot's access to the repository, then mention it again`;
}

/** Why the post at `link` did or did not start work. It changes nothing. */
export async function explain(setup: Setup, link: string): Promise<string> {
  const subject = subjectOfLink(link);
  if (!subject) throw usage("give the link of an issue, pull request, Discussion or comment");
  const log = { ...setup.log, info: (): void => undefined };
  const session = await Session.open({ ...setup, log }, true);
  await verifyBot(session);
  await pinAuthors(session);
  const { thread, post, beside } = await findPost(session, subject, anchorOf(link));
  const ids = [requestId(post.nodeId), ...session.tracesOf(subject).keys()];
  for (const id of ids) {
    const request = await session.store.requests.get(id);
    if (request && (id === ids[0] || request.url === post.url)) {
      return printableText(describeTaken(id, request));
    }
  }
  const verdict = await judge(session, thread, post, 0, beside);
  return printableText(
    verdict.take
      ? `Not taken yet. It qualifies, but ${await whyWaiting(session, subject)}.`
      : `Not taken: ${verdict.reason}.`,
  );
}
