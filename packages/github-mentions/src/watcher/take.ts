import type { Post, Thread } from "../github/post.ts";
import { addressedParagraph } from "../mentions.ts";
import { pythonKey, workIdFor } from "../store/python-state.ts";
import type { Request } from "../store/schemas.ts";
import { clip, detectLanguage, excerpt, markUntrusted, timestamp } from "../text.ts";
import { approvalOf } from "./judge.ts";
import { notify } from "./notify.ts";
import { HOUR, requestId, type Session } from "./session.ts";
import { noticeText, replyMarker, wordsFor } from "./wording.ts";

const LONGEST_BODY = 6000;
const CONTEXT_POSTS = 5;

function background(label: string, post: Post, limit: number): string {
  const visible = post.body.replace(/<!--[\s\S]*?(?:-->|$)/g, "");
  return markUntrusted(`${label} by ${post.author.login}`, clip(visible.trim(), limit));
}

/** The opening text, the diff, and what approved people and the bot last said. */
async function contextOf(
  session: Session,
  thread: Thread,
  post: Post,
  askedAt: number,
  beside: readonly Post[],
): Promise<string> {
  const { opening } = thread;
  const isOpening = opening?.nodeId === post.nodeId;
  const fetched = isOpening ? [] : await thread.earlier(post);
  const earlier = [...new Map([...fetched, ...beside].map((each) => [each.nodeId, each])).values()]
    .filter(
      (each) =>
        each.nodeId !== post.nodeId &&
        each.nodeId !== opening?.nodeId &&
        each.root === post.root &&
        // What changed after the request is not what its author saw.
        (each.updatedAt ?? each.createdAt) <= askedAt &&
        (each.author.id === session.watch.identity?.bot_id || approvalOf(session, each.author)),
    )
    .sort((a, b) => a.createdAt - b.createdAt)
    .slice(-CONTEXT_POSTS);
  return [
    ...(opening?.body && !isOpening ? [background("opening text", opening, 2000)] : []),
    ...(post.diff ? [markUntrusted("file and diff hunk", post.diff)] : []),
    ...earlier.map((each) => background("earlier comment", each, 800)),
  ].join("\n");
}

/** Turns an accepted post into a stored request. From here on it cannot be lost. */
export async function take(
  session: Session,
  thread: Thread,
  post: Post,
  askedAt: number,
  beside: readonly Post[],
): Promise<void> {
  const { settings, notifier, log, command } = session.setup;
  const { subject, opening } = thread;
  const id = requestId(post.nodeId);
  const described = {
    subject,
    url: post.url,
    language: detectLanguage(post.body),
    summary: excerpt(addressedParagraph(post.body, settings.bot) ?? "", 180),
  };
  const notice = noticeText(described, wordsFor(described).taken);
  const to = await notifier.destination();
  const isIssue = subject.type === "Issue" || subject.type === "PullRequest";
  const isDiscussion = subject.type === "Discussion";
  const title = excerpt(subject.title, 256);
  // The Python plugin's fields, so that its routes still render, and three more.
  const payload = {
    author: post.author.login,
    bot: settings.bot,
    repo: subject.repo,
    kind: post.kind,
    url: post.url,
    issue_number: isIssue ? subject.number : "",
    review_comment_id: (isIssue && post.root) || "",
    discussion_number: isDiscussion ? subject.number : "",
    discussion_node_id: isDiscussion ? opening?.nodeId : "",
    discussion_comment_id: (isDiscussion && post.root) || "",
    body: markUntrusted(`request by ${post.author.login}`, clip(post.body, LONGEST_BODY)),
    thread_title: markUntrusted("thread title", title),
    language: described.language,
    topic: excerpt(subject.title, 120),
    request: described.summary,
    notice,
    changed_at: timestamp(askedAt),
    discord_chat_id: (to?.platform === "discord" && to.chat_id) || "",
    api_url: settings.api_url,
    context: await contextOf(session, thread, post, askedAt, beside),
    reply_marker: replyMarker(id),
  };
  const recent = [...session.tracesOf(subject).values()].filter(
    ({ asked_at }) => Math.abs(askedAt - asked_at) < HOUR,
  );
  const capped =
    recent.filter(({ status }) => status !== "dead").length >= settings.max_runs_per_thread;
  const error = `this thread had ${settings.max_runs_per_thread} requests within an hour (max_runs_per_thread); run "${command} retry ${id.slice(0, 8)}" to start it anyway`;
  const request: Request = {
    ...described,
    node_id: post.nodeId,
    author: post.author,
    asked_at: askedAt,
    route: isIssue ? settings.work_route : settings.other_route,
    work_id: workIdFor(pythonKey(post.url, post.body)),
    body: JSON.stringify(payload),
    to,
    failures: 0,
    ...(capped
      ? { status: "dead", error }
      : {
          status: "queued",
          due_at: session.setup.now(),
          announcement: { text: notice, tries: 0 },
        }),
  };
  session.track(id, await session.store.requests.update(id, (old) => old ?? request));
  if (!capped) log.info(`queued ${post.url} from @${post.author.login}`);
  // A loop of bots gets one notice, not one for each turn of the loop.
  else if (recent.every(({ status }) => status !== "dead")) {
    session.fail(post.url, error);
    await notify(session, request, "capped", noticeText(request, wordsFor(request).dead, error));
  }
}
