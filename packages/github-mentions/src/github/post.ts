import * as z from "@hermes/plugin-sdk/zod";

export const repoName = z.string().regex(/^(?!\.+\/)[\w.-]+\/(?!\.+$)[\w.-]+$/);

/** An ISO time, read as epoch seconds. */
export const moment = z.iso.datetime({ offset: true }).transform((text) => Date.parse(text) / 1000);

/** Enough to find a thread again. */
export const subjectSchema = z.object({
  repo: repoName,
  /** `Issue`, `PullRequest`, `Discussion`, `Commit`, or another type of notification. */
  type: z.string(),
  /** The number, or a commit's hash. GitHub may leave a Discussion's out. */
  number: z.string().optional(),
  title: z.string(),
  latest_comment_url: z.string().optional(),
});

export type Subject = z.output<typeof subjectSchema>;

export interface Account {
  /** Absent for a deleted account, and in GraphQL for anything but a user. */
  id: number | undefined;
  login: string;
}

export const NOBODY: Account = { id: undefined, login: "ghost" };

/** Anything that somebody wrote in a thread. */
export interface Post {
  nodeId: string;
  kind: string;
  url: string;
  body: string;
  author: Account;
  createdAt: number;
  /** It was not edited after this. Unknown for a review. */
  updatedAt: number | undefined;
  /** The first comment of its review thread (a number) or Discussion thread (a node id). */
  root?: string;
  /** The lines that an inline review comment is about. */
  diff?: string;
}

export interface Thread {
  subject: Subject;
  opening?: Post;
  /** Posts from before this scan's window that may explain `post`. */
  earlier(post: Post): Promise<Post[]>;
}

/** Where a scan goes on: which of the thread's lists, and which page of it. */
export const positionSchema = z.object({ list: z.int(), page: z.string().optional() });
export type Position = z.output<typeof positionSchema>;

export interface Batch {
  thread: Thread;
  posts: Post[];
  next: Position;
}

/** Names a thread. Issues, pull requests and Discussions share one series of numbers. */
export function threadName({ repo, number, type }: Subject): string {
  return `${repo}#${number ?? type}`;
}

const TYPES: Record<string, string> = {
  issues: "Issue",
  pull: "PullRequest",
  discussions: "Discussion",
  commit: "Commit",
};

/** The thread that a web link is about. Only the path counts: the link is never fetched. */
export function subjectOfLink(link: string): Subject | undefined {
  if (!URL.canParse(link)) return undefined;
  const [, owner, name, section = "", number = ""] = new URL(link).pathname.split("/");
  const repo = repoName.safeParse(`${owner}/${name}`).data;
  const type = Object.hasOwn(TYPES, section) ? TYPES[section] : undefined;
  const fits = (type === "Commit" ? /^[0-9a-f]{7,64}$/ : /^\d{1,9}$/).test(number);
  return repo && type && fits ? { repo, type, number, title: "" } : undefined;
}
