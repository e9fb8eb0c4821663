import * as z from "@hermes/plugin-sdk/zod";
import type { GitHub } from "./client.ts";
import { failedWith, GitHubFailure } from "./failure.ts";
import {
  type Account,
  type Batch,
  moment,
  NOBODY,
  type Position,
  type Post,
  type Subject,
} from "./post.ts";

const MOST_SEARCHED_PAGES = 10;

export const ACTOR = "{ login ... on User { databaseId } }";
export const actor = z
  .object({ login: z.string(), databaseId: z.number().nullish() })
  .nullish()
  .transform(
    (found): Account =>
      found ? { id: found.databaseId ?? undefined, login: found.login } : NOBODY,
  );

const FIELDS = `id url body createdAt lastEditedAt author ${ACTOR}`;
const MORE = "pageInfo { hasNextPage endCursor }";

const DISCUSSION = `query Discussion($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { discussion(number: $number) { title ${FIELDS}
    comments(first: 50, after: $after) { ${MORE} nodes { ${FIELDS}
      replies(first: 50) { ${MORE} nodes { ${FIELDS} } } } } } } }`;

const REPLIES = `query Replies($id: ID!, $after: String) { node(id: $id) {
  ... on DiscussionComment { replies(first: 100, after: $after) { ${MORE} nodes { ${FIELDS} } } } } }`;

const RECENT = `query RecentDiscussions($owner: String!, $name: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    discussions(first: 100, after: $after, orderBy: { field: UPDATED_AT, direction: DESC }) {
      ${MORE} nodes { number title updatedAt } } } }`;

interface Connection<T> {
  nodes: T[];
  after: string | undefined;
}

function connection<T>(node: z.ZodType<T>): z.ZodType<Connection<T>> {
  const pageInfo = z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullish() });
  return z.object({ pageInfo, nodes: z.array(node.nullable()).nullable() }).transform((page) => ({
    nodes: page.nodes?.filter((each) => each !== null) ?? [],
    after: (page.pageInfo.hasNextPage && page.pageInfo.endCursor) || undefined,
  }));
}

const written = z.object({
  id: z.string(),
  url: z.string(),
  body: z.string(),
  createdAt: moment,
  lastEditedAt: moment.nullish(),
  author: actor,
});
const withReplies = z.object({ replies: connection(written) });
const comment = written.extend(withReplies.shape);
const discussionReply = z.object({
  repository: z.object({
    discussion: written.extend({ title: z.string(), comments: connection(comment) }).nullable(),
  }),
});
const recentReply = z.object({
  repository: z.object({
    discussions: connection(z.object({ number: z.int(), title: z.string(), updatedAt: moment })),
  }),
});

function toPost(kind: string, item: z.output<typeof written>, root?: string): Post {
  const { id: nodeId, url, body, author, createdAt, lastEditedAt } = item;
  // A Discussion's updatedAt moves with every reply, so it says nothing about the text.
  return { nodeId, kind, url, body, author, createdAt, updatedAt: lastEditedAt ?? createdAt, root };
}

async function postsOf(github: GitHub, top: z.output<typeof comment>): Promise<Post[]> {
  const replies = [...top.replies.nodes];
  for (let { after } = top.replies; after; ) {
    const schema = z.object({ node: withReplies });
    const { node } = await github.query(REPLIES, { id: top.id, after }, schema);
    replies.push(...node.replies.nodes);
    after = node.replies.after === after ? undefined : node.replies.after;
  }
  return [
    toPost("discussion_comment", top, top.id),
    ...replies.map((reply) => toPost("discussion_reply", reply, top.id)),
  ];
}

/** Every Discussion with this title that changed since then, or else the latest with it. */
async function findByTitle(github: GitHub, subject: Subject, since: number): Promise<number[]> {
  const [owner, name] = subject.repo.split("/");
  const numbers: number[] = [];
  let after: string | undefined;
  for (let page = 0; page < MOST_SEARCHED_PAGES; page++) {
    const { discussions } = (await github.query(RECENT, { owner, name, after }, recentReply))
      .repository;
    for (const { number, title, updatedAt } of discussions.nodes) {
      if (updatedAt < since && numbers.length > 0) return numbers.sort((a, b) => a - b);
      if (title === subject.title) numbers.push(number);
    }
    after = discussions.after;
    if (!after) break;
  }
  if (numbers.length > 0) return numbers.sort((a, b) => a - b);
  throw new GitHubFailure("gone", `${subject.repo} has no Discussion with the notified title`);
}

async function* readNumbered(
  github: GitHub,
  subject: Subject,
  number: number,
  { list, page }: Position,
): AsyncGenerator<Batch> {
  const [owner, name] = subject.repo.split("/");
  let after = page;
  do {
    const variables = { owner, name, number, after };
    const { discussion } = (await github.query(DISCUSSION, variables, discussionReply)).repository;
    if (!discussion) throw new GitHubFailure("gone", `${subject.repo} has no Discussion ${number}`);
    const opening = toPost("discussion", discussion);
    const posts = after ? [] : [opening];
    for (const top of discussion.comments.nodes) posts.push(...(await postsOf(github, top)));
    after = discussion.comments.after;
    const found = { ...subject, number: String(number), title: discussion.title };
    yield {
      thread: { subject: found, opening, earlier: async () => [] },
      posts,
      next: after ? { list, page: after } : { list: list + 1 },
    };
  } while (after);
}

/** A Discussion's body, comments and replies, in one query for each 50 comments. */
export async function* readDiscussion(
  github: GitHub,
  subject: Subject,
  since: number,
  from: Position,
): AsyncGenerator<Batch> {
  if (subject.number) {
    try {
      if (from.list === 0) yield* readNumbered(github, subject, Number(subject.number), from);
      return;
    } catch (error) {
      if (!failedWith(error, "gone") || !subject.title) throw error;
    }
  }
  for (const [list, number] of (await findByTitle(github, subject, since)).entries()) {
    if (list < from.list) continue;
    yield* readNumbered(github, subject, number, list === from.list ? from : { list });
  }
}
