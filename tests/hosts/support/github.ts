import { expect } from "vitest";
import { accounts, type GitHubMock, POST_KINDS, type Post } from "../../mocks/github.ts";
import { callTool, type ModelMock, waitFor } from "../../mocks/index.ts";
import type { Build } from "./builds.ts";

export const WEBHOOK_SECRET = "0123456789abcdef".repeat(4);
export const BOT = accounts.bot.login;

const LABELS = {
  repo: "Repository",
  url: "Link",
  issue_number: "Issue or pull request number",
  review_comment_id: "Review thread",
  discussion_node_id: "Discussion id",
  discussion_comment_id: "Comment to reply to",
};

/** Hermes 0.19 has no toolsets for one route, so its users give them to the whole listener. */
export const toolsetsFor = (build: Build) =>
  build.version.startsWith("0.19") ? { platform_toolsets: { webhook: ["terminal"] } } : {};

/** An agent that knows only its prompt, and answers with one terminal call to the mock. */
export function scriptAgent(model: ModelMock, github: GitHubMock): void {
  model.when(
    `mentioned your account @${BOT}`,
    ({ userText }) => {
      const read = (label: string) => new RegExp(`^${label}: (.*)$`, "m").exec(userText)?.[1] ?? "";
      const fields = Object.fromEntries(
        Object.entries(LABELS).map(([key, label]) => [key, read(label)]),
      );
      const marker = /<!-- hermes-request:\w+ -->/.exec(userText)?.[0];
      const { url, json } = github.replyRequest(fields, `Done: ${read("Kind")}. ${marker}`);
      const command = `curl -sS --noproxy 127.0.0.1 -H 'authorization: Bearer ${github.token}' -d '${json}' ${url}`;
      return callTool("terminal", { command });
    },
    "Answered.",
  );
}

export const mentionInEveryKind = (github: GitHubMock): Post[] =>
  POST_KINDS.map((kind) => github.post(kind, `@${BOT} look at this ${kind}`));

/** Each mention has one reply, in its own thread and under its own root. */
export async function expectReplies(github: GitHubMock, posts: Post[]): Promise<void> {
  const missing = () => posts.filter(({ thread }) => github.replies(thread).length === 0);
  await waitFor(
    () => missing().length === 0,
    () => `replies to ${missing().map(({ kind }) => kind)}`,
    150_000,
  );
  for (const post of posts) {
    const isThreaded = ["review_comment", "discussion_comment", "discussion_reply"].includes(
      post.kind,
    );
    expect(github.replies(post.thread).map(({ body, parent }) => [body, parent?.id])).toEqual([
      [
        expect.stringContaining(`Done: ${post.kind}.`),
        isThreaded ? (post.parent ?? post).id : undefined,
      ],
    ]);
  }
}
