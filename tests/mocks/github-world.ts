// The people, threads and posts behind the GitHub mock, and what a person can do with them.

export interface Account {
  id: number;
  login: string;
}

export const accounts = {
  bot: { id: 900, login: "hermes-bot" },
  alice: { id: 101, login: "alice" },
  bob: { id: 102, login: "bob" },
  outsider: { id: 666, login: "outsider" },
} satisfies Record<string, Account>;

export const POST_KINDS = [
  "issue",
  "pull",
  "issue_comment",
  "review_comment",
  "review",
  "discussion",
  "discussion_comment",
  "discussion_reply",
  "Commit",
] as const;
export type PostKind = (typeof POST_KINDS)[number];

export interface Post {
  id: number;
  nodeId: string;
  kind: PostKind;
  url: string;
  body: string;
  author: Account;
  createdAt: number;
  /** Empty until it is edited; then the first text is among them too. */
  revisions: { at: number; body: string; editor: Account }[];
  /** The review comment or Discussion comment that it answers. */
  parent?: Post;
  reactions: string[];
  thread: Thread;
}

export interface Thread {
  repo: string;
  type: "Issue" | "PullRequest" | "Discussion" | "Commit";
  number: string;
  title: string;
  posts: Post[];
  updatedAt: number;
  /** When the bot was last notified. */
  notifiedAt?: number;
  reason: string;
  /** Replaces `subject.url` in its notification. */
  subjectUrl?: string | null;
}

const SECTIONS = {
  Issue: "issues",
  PullRequest: "pull",
  Discussion: "discussions",
  Commit: "commit",
};
const OPENINGS = { Issue: "issue", PullRequest: "pull", Discussion: "discussion" } as const;
const ANCHORS: Partial<Record<PostKind, string>> = {
  issue_comment: "#issuecomment-",
  review_comment: "#discussion_r",
  review: "#pullrequestreview-",
  discussion_comment: "#discussioncomment-",
  discussion_reply: "#discussioncomment-",
  Commit: "#commitcomment-",
};

export const iso = (seconds: number): string =>
  `${new Date(seconds * 1000).toISOString().slice(0, 19)}Z`;

export class GitHubWorld {
  now: () => number = () => Date.now() / 1000;
  readonly users: Account[] = Object.values(accounts);
  readonly threads: Thread[] = [];
  readonly nodes = new Map<string, Post>();
  /** As `organisation/team/login`. */
  readonly memberships = new Set<string>();

  /** Opens a thread. Its first post is the opening text, except on a commit. */
  open(
    type: Thread["type"],
    { body = "Something is off.", author = accounts.alice, title = "", repo = "acme/app" } = {},
  ): Thread {
    const count = String(this.threads.length + 1);
    const number = type === "Commit" ? count.padStart(40, "a") : count;
    const thread: Thread = {
      repo,
      type,
      number,
      title: title || `Thread ${count}`,
      posts: [],
      updatedAt: 0,
      reason: "mention",
    };
    this.threads.push(thread);
    if (type !== "Commit") this.write(thread, OPENINGS[type], body, { author });
    return thread;
  }

  write(
    thread: Thread,
    kind: PostKind,
    body: string,
    { author = accounts.alice, parent }: { author?: Account; parent?: Post } = {},
  ): Post {
    const id = this.nodes.size + 1000;
    const page = `https://github.example/${thread.repo}/${SECTIONS[thread.type]}/${thread.number}`;
    const url = ANCHORS[kind] ? `${page}${ANCHORS[kind]}${id}` : page;
    const createdAt = Math.floor(this.now());
    const nodeId = `NODE_${id}`;
    const post = { id, nodeId, kind, url, body, author, createdAt, parent, thread };
    const stored: Post = { ...post, revisions: [], reactions: [] };
    thread.posts.push(stored);
    this.nodes.set(nodeId, stored);
    this.#touch(thread, author);
    return stored;
  }

  /** Writes a post of that kind in a new thread. */
  post(kind: PostKind, body: string, author: Account = accounts.alice): Post {
    const isPull = ["pull", "review_comment", "review"].includes(kind);
    const other = kind.startsWith("discussion") ? "Discussion" : isPull ? "PullRequest" : "Issue";
    const type = kind === "Commit" ? kind : other;
    if (!ANCHORS[kind]) return this.open(type, { body, author }).posts[0] as Post;
    const thread = this.open(type);
    const parent =
      kind === "discussion_reply"
        ? this.write(thread, "discussion_comment", "Any ideas?")
        : undefined;
    return this.write(thread, kind, body, { author, parent });
  }

  edit(post: Post, body: string, editor: Account = post.author): void {
    if (post.revisions.length === 0) {
      post.revisions.push({ at: post.createdAt, body: post.body, editor: post.author });
    }
    post.revisions.push({ at: Math.floor(this.now()), body, editor });
    post.body = body;
    this.#touch(post.thread, editor);
  }

  /** What the bot has written in a thread. */
  replies(thread: Thread): Post[] {
    return thread.posts.filter(({ author }) => author.id === accounts.bot.id);
  }

  #touch(thread: Thread, actor: Account): void {
    thread.updatedAt = Math.floor(this.now());
    if (actor.id !== accounts.bot.id) thread.notifiedAt = thread.updatedAt;
  }
}
