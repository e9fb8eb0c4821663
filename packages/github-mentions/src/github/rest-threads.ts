import * as z from "@hermes/plugin-sdk/zod";
import { timestamp } from "../text.ts";
import type { GitHub } from "./client.ts";
import {
  type Batch,
  moment,
  NOBODY,
  type Position,
  type Post,
  type Subject,
  type Thread,
} from "./post.ts";

const SHORT_PAGE = 20;

export const restAccount = z.object({ id: z.number(), login: z.string() });

const restPost = z.object({
  id: z.number(),
  node_id: z.string(),
  html_url: z.string(),
  body: z.string().nullish(),
  user: restAccount.nullish(),
  created_at: moment.nullish(),
  updated_at: moment.nullish(),
  submitted_at: moment.nullish(),
  in_reply_to_id: z.number().nullish(),
  path: z.string().nullish(),
  diff_hunk: z.string().nullish(),
});

const restIssue = restPost.extend({
  title: z.string(),
  comments: z.number().default(0),
  pull_request: z.unknown().optional(),
});

interface List {
  kind: string;
  path: string;
  takesSince: boolean;
}

function toPosts(kind: string, items: z.output<typeof restPost>[]): Post[] {
  return items.flatMap((item) => {
    const createdAt = item.submitted_at ?? item.created_at;
    // A review that is still a draft has no time.
    if (!createdAt) return [];
    const post: Post = {
      nodeId: item.node_id,
      kind,
      url: item.html_url,
      body: item.body ?? "",
      author: item.user ?? NOBODY,
      createdAt,
      updatedAt: item.updated_at ?? undefined,
    };
    if (kind !== "review_comment") return [post];
    const diff = `${item.path ?? ""}\n${(item.diff_hunk ?? "").slice(-1500)}`;
    return [{ ...post, root: String(item.in_reply_to_id ?? item.id), diff }];
  });
}

function listsOf({ repo, type, number }: Subject): List[] {
  const base = `/repos/${repo}`;
  if (type === "Commit") {
    return [{ kind: type, path: `${base}/commits/${number}/comments`, takesSince: false }];
  }
  const lists = [
    { kind: "issue_comment", path: `${base}/issues/${number}/comments`, takesSince: true },
    { kind: "review_comment", path: `${base}/pulls/${number}/comments`, takesSince: true },
    { kind: "review", path: `${base}/pulls/${number}/reviews`, takesSince: false },
  ];
  return type === "PullRequest" ? lists : lists.slice(0, 1);
}

async function openIssue(github: GitHub, subject: Subject): Promise<Thread> {
  const issue = await github.request(
    `GET /repos/${subject.repo}/issues/${subject.number}`,
    restIssue,
  );
  // A link may say /issues/ of a pull request.
  const isPull = subject.type === "PullRequest" || Boolean(issue.pull_request);
  const found = { ...subject, title: issue.title, type: isPull ? "PullRequest" : "Issue" };
  const fetched = new Map<string, Post[]>();
  return {
    subject: found,
    opening: toPosts(isPull ? "pull" : "issue", [issue])[0],
    async earlier(post) {
      const inline = post.kind === "review_comment";
      const list = listsOf(found)[inline ? 1 : 0];
      if (!list || (!inline && issue.comments === 0)) return [];
      const known = fetched.get(list.kind);
      if (known) return known;
      const last = inline ? 1 : Math.ceil(issue.comments / 100);
      // The last page may hold little but the request itself.
      const isShort = last > 1 && issue.comments - (last - 1) * 100 < SHORT_PAGE;
      const posts: Post[] = [];
      for (const page of isShort ? [last - 1, last] : [last]) {
        const parameters = { per_page: 100, page };
        const items = await github.request(`GET ${list.path}`, restPost.array(), parameters);
        posts.push(...toPosts(list.kind, items));
      }
      fetched.set(list.kind, posts);
      return posts;
    },
  };
}

/** The posts of anything but a Discussion, a page at a time. Some older ones may be among them. */
export async function* readRestThread(
  github: GitHub,
  subject: Subject,
  since: number,
  from: Position,
): AsyncGenerator<Batch> {
  const isIssue = subject.type === "Issue" || subject.type === "PullRequest";
  let thread: Thread = { subject, earlier: async () => [] };
  if (!subject.number || !(isIssue || subject.type === "Commit")) {
    if (!subject.latest_comment_url) return;
    // It may name something that is no comment, such as the release itself.
    const item = restPost.safeParse(
      await github.request(`GET ${subject.latest_comment_url}`, z.unknown()),
    );
    if (item.success) yield { thread, posts: toPosts(subject.type, [item.data]), next: from };
    return;
  }
  if (isIssue) thread = await openIssue(github, subject);
  if (thread.opening) yield { thread, posts: [thread.opening], next: from };
  for (const [list, { kind, path, takesSince }] of listsOf(thread.subject).entries()) {
    if (list < from.list) continue;
    const page = list === from.list ? Number(from.page ?? 1) : 1;
    const filter = takesSince ? { since: timestamp(since) } : {};
    for await (const { items, next } of github.pages(path, restPost, { page, ...filter })) {
      yield {
        thread,
        posts: toPosts(kind, items),
        next: next ? { list, page: String(next) } : { list: list + 1 },
      };
    }
  }
}
