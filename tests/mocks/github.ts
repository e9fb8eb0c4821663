import { text } from "node:stream/consumers";
import { answerGraphql } from "./github-graphql.ts";
import {
  accounts,
  GitHubWorld,
  iso,
  type Post,
  type PostKind,
  type Thread,
} from "./github-world.ts";
import { type Listener, listen } from "./http.ts";

export { accounts, POST_KINDS, type Post } from "./github-world.ts";

export interface GitHubCall {
  method: string;
  url: URL;
  headers: Headers;
  body: string;
  status?: number;
}

export const jsonReply = (status: number, body: unknown, headers: Record<string, string> = {}) =>
  Response.json(body, { status, headers });

const notFound = () => jsonReply(404, { message: "Not Found" });
const changedAt = (post: Post) => post.revisions.at(-1)?.at ?? post.createdAt;

const LISTS: Record<string, PostKind> = {
  "issues/comments": "issue_comment",
  "pulls/comments": "review_comment",
  "pulls/reviews": "review",
  "commits/comments": "Commit",
};

function restPost(post: Post) {
  const { id, nodeId, url, body, author, createdAt, kind, parent } = post;
  const times =
    kind === "review"
      ? { submitted_at: iso(createdAt) }
      : { created_at: iso(createdAt), updated_at: iso(changedAt(post)) };
  const inline =
    kind === "review_comment"
      ? {
          in_reply_to_id: parent?.id,
          path: "src/app.ts",
          diff_hunk: "@@ -1 +1 @@\n+let total = 0;",
        }
      : {};
  return { id, node_id: nodeId, html_url: url, body, user: author, ...times, ...inline };
}

/** The parts of GitHub Enterprise's REST and GraphQL APIs that a mention touches. */
export class GitHubMock extends GitHubWorld {
  readonly token = ["mock", "bot", "credential", "0123456789"].join("-");
  readonly calls: GitHubCall[] = [];
  /** Without `start`, the mock is reachable through `fetch` alone. */
  origin = "http://127.0.0.1:1";
  port = 0;
  pollInterval = 60;
  /** May answer in the mock's place, to inject a fault. */
  intercept?: (call: GitHubCall) => Response | undefined;
  #listener?: Listener;

  static async start(): Promise<GitHubMock> {
    const mock = new GitHubMock();
    mock.#listener = await listen(async (request, response) => {
      const reply = await mock.fetch(`${mock.origin}${request.url}`, {
        method: request.method,
        headers: request.headers as Record<string, string>,
        body: await text(request),
      });
      response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
    });
    mock.origin = mock.#listener.url;
    mock.port = mock.#listener.port;
    return mock;
  }

  async close(): Promise<void> {
    await this.#listener?.close();
  }

  get apiUrl(): string {
    return `${this.origin}/api/v3`;
  }

  readonly fetch = async (input: unknown, init: RequestInit = {}): Promise<Response> => {
    const call: GitHubCall = {
      method: init.method ?? "GET",
      url: new URL(String(input)),
      headers: new Headers(init.headers),
      body: String(init.body ?? ""),
    };
    this.calls.push(call);
    const reply = this.intercept?.(call) ?? this.#serve(call);
    reply.headers.set("date", new Date(this.now() * 1000).toUTCString());
    call.status = reply.status;
    return reply;
  };

  /** The request that answers a mention, made from the fields that the agent is given. */
  replyRequest(fields: Record<string, string>, body: string): { url: string; json: string } {
    const { repo, issue_number, review_comment_id, discussion_node_id, url = "" } = fields;
    if (discussion_node_id) {
      const variables = { id: discussion_node_id, replyTo: fields.discussion_comment_id, body };
      const json = JSON.stringify({ query: "mutation AddComment", variables });
      return { url: `${this.origin}/api/graphql`, json };
    }
    const inline = `pulls/${issue_number}/comments/${review_comment_id}/replies`;
    const onCommit = `commits/${/\/commit\/(\w+)/.exec(url)?.[1]}/comments`;
    const path = review_comment_id
      ? inline
      : issue_number
        ? `issues/${issue_number}/comments`
        : onCommit;
    return { url: `${this.apiUrl}/repos/${repo}/${path}`, json: JSON.stringify({ body }) };
  }

  #serve(call: GitHubCall): Response {
    const { url, headers, body } = call;
    if (headers.get("authorization") !== `Bearer ${this.token}`) {
      return jsonReply(401, { message: "Bad credentials" });
    }
    if (url.pathname === "/api/graphql") {
      const { query, variables } = JSON.parse(body);
      return jsonReply(200, answerGraphql(this, query, variables));
    }
    const [area, ...rest] = url.pathname.replace(/^\/api\/v3\//, "").split("/");
    if (area === "user") return jsonReply(200, accounts.bot);
    if (area === "notifications") return this.#notifications(call);
    if (area === "repos") return this.#thread(call, rest);
    const user = this.users.find(({ login }) => login.toLowerCase() === rest[0]);
    if (area === "users" && user) return jsonReply(200, user);
    const isMember = area === "orgs" && this.memberships.has(`${rest[0]}/${rest[2]}/${rest[4]}`);
    return isMember ? jsonReply(200, { state: "active" }) : notFound();
  }

  #page<T>(url: URL, items: T[], show: (item: T) => unknown, headers: Record<string, string> = {}) {
    const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), 100);
    const page = Number(url.searchParams.get("page") ?? 1);
    const next = new URL(url);
    next.searchParams.set("page", String(page + 1));
    const link = page * size < items.length ? { link: `<${next}>; rel="next"` } : undefined;
    const shown = items.slice((page - 1) * size, page * size).map(show);
    return jsonReply(200, shown, { ...headers, ...link });
  }

  #notifications({ url, headers }: GitHubCall): Response {
    const seconds = (time: string | null) => Date.parse(time ?? "1970") / 1000;
    const latest = Math.max(0, ...this.threads.map(({ notifiedAt = 0 }) => notifiedAt));
    const sent = {
      "x-poll-interval": String(this.pollInterval),
      "last-modified": new Date(latest * 1000).toUTCString(),
    };
    if (headers.has("if-modified-since") && seconds(headers.get("if-modified-since")) >= latest) {
      return new Response(null, { status: 304, headers: sent });
    }
    const since = seconds(url.searchParams.get("since"));
    const threads = this.threads
      .filter(({ notifiedAt = -1 }) => notifiedAt >= since)
      .sort((a, b) => (b.notifiedAt ?? 0) - (a.notifiedAt ?? 0));
    const show = ({ repo, type, number, title, reason, notifiedAt = 0, subjectUrl }: Thread) => {
      const section = type === "PullRequest" ? "pulls" : `${type.toLowerCase()}s`;
      const usual = `${this.apiUrl}/repos/${repo}/${section}/${number}`;
      const link = subjectUrl === undefined ? usual : subjectUrl;
      return {
        id: number,
        reason,
        updated_at: iso(notifiedAt),
        repository: { full_name: repo },
        subject: { type, title, url: link, latest_comment_url: null },
      };
    };
    return this.#page(url, threads, show, sent);
  }

  #thread({ method, url, body }: GitHubCall, path: string[]): Response {
    const [owner, name, section, number, list, root] = path;
    const thread = this.threads.find((each) => each.number === number);
    if (thread?.repo !== `${owner}/${name}` || thread.type === "Discussion") return notFound();
    const kind = LISTS[`${section}/${list}`];
    const posts = thread.posts.filter((post) => post.kind === (kind ?? "issue_comment"));
    if (!kind) {
      return jsonReply(200, {
        ...restPost(thread.posts[0] as Post),
        updated_at: iso(thread.updatedAt),
        title: thread.title,
        comments: posts.length,
        pull_request: thread.type === "PullRequest" ? {} : undefined,
      });
    }
    if (method === "POST") {
      const parent = this.nodes.get(`NODE_${root}`);
      const post = this.write(thread, kind, JSON.parse(body).body, {
        author: accounts.bot,
        parent,
      });
      return jsonReply(201, restPost(post));
    }
    const since = Date.parse(url.searchParams.get("since") ?? "1970") / 1000;
    return this.#page(
      url,
      posts.filter((post) => changedAt(post) >= since),
      restPost,
    );
  }
}
