// Answers by the operation's name. It does not check a query against GitHub's schema.
import { type Account, accounts, type GitHubWorld, iso, type Post } from "./github-world.ts";

type Variables = Record<string, string | number | undefined>;

const actor = ({ id, login }: Account) => ({ login, databaseId: id });

function page<T>(items: T[], size: number, after: unknown, show: (item: T) => unknown) {
  const from = Number(after ?? 0);
  return {
    pageInfo: { hasNextPage: from + size < items.length, endCursor: String(from + size) },
    nodes: items.slice(from, from + size).map(show),
  };
}

function written(post: Post) {
  const edited = post.revisions.at(-1);
  return {
    id: post.nodeId,
    url: post.url,
    body: post.body,
    createdAt: iso(post.createdAt),
    lastEditedAt: edited ? iso(edited.at) : null,
    author: actor(post.author),
  };
}

const repliesTo = (post: Post, size: number, after?: unknown) =>
  page(
    post.thread.posts.filter(({ parent }) => parent === post),
    size,
    after,
    written,
  );

export function answerGraphql(world: GitHubWorld, query: string, variables: Variables): unknown {
  const missing = { data: null, errors: [{ type: "NOT_FOUND", message: "Could not resolve" }] };
  const { owner, name, number, after, id, body, replyTo } = variables;
  const node = world.nodes.get(String(id));
  const discussions = () =>
    world.threads.filter(({ type, repo }) => type === "Discussion" && repo === `${owner}/${name}`);
  const operation = /^(?:query|mutation) (\w+)/.exec(query)?.[1];
  if (operation === "RecentDiscussions") {
    const recent = discussions().sort((a, b) => b.updatedAt - a.updatedAt);
    const shown = page(recent, 100, after, (each) => ({
      number: Number(each.number),
      title: each.title,
      updatedAt: iso(each.updatedAt),
    }));
    return { data: { repository: { discussions: shown } } };
  }
  if (operation === "Discussion") {
    const thread = discussions().find((each) => each.number === String(number));
    if (!thread) return missing;
    const tops = thread.posts.filter(({ kind }) => kind === "discussion_comment");
    const comments = page(tops, 50, after, (top) => ({
      ...written(top),
      replies: repliesTo(top, 50),
    }));
    const discussion = { ...written(thread.posts[0] as Post), title: thread.title, comments };
    return { data: { repository: { discussion } } };
  }
  if (!node) return missing;
  switch (operation) {
    case "Replies":
      return { data: { node: { replies: repliesTo(node, 100, after) } } };
    case "History": {
      const edits = node.revisions.toReversed();
      const nodes = edits
        .slice(0, 100)
        .map((edit) => ({ editedAt: iso(edit.at), diff: edit.body, editor: actor(edit.editor) }));
      const history = {
        publishedAt: iso(node.createdAt),
        lastEditedAt: nodes[0]?.editedAt ?? null,
        editor: nodes[0]?.editor ?? null,
        userContentEdits: { totalCount: edits.length, nodes },
      };
      return { data: { node: history } };
    }
    case "React":
      if (!node.reactions.includes("eyes")) node.reactions.push("eyes");
      return { data: { addReaction: { clientMutationId: null } } };
    case "AddComment": {
      const parent = world.nodes.get(String(replyTo));
      if (node.kind !== "discussion" || (parent && parent.kind !== "discussion_comment"))
        return missing;
      const kind = parent ? "discussion_reply" : "discussion_comment";
      const { url } = world.write(node.thread, kind, String(body), {
        author: accounts.bot,
        parent,
      });
      return { data: { addDiscussionComment: { comment: { url } } } };
    }
    default:
      return { errors: [{ message: `The mock has no operation ${operation}` }] };
  }
}
