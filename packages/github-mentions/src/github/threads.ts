import * as z from "@hermes/plugin-sdk/zod";
import type { GitHub } from "./client.ts";
import { ACTOR, actor, readDiscussion } from "./discussions.ts";
import { type Account, type Batch, moment, type Position, type Subject } from "./post.ts";
import { readRestThread } from "./rest-threads.ts";

/** Reads any kind of thread. It gives at least the posts that changed since `since`. */
export function readThread(
  github: GitHub,
  subject: Subject,
  since: number,
  from: Position = { list: 0 },
): AsyncGenerator<Batch> {
  const read = subject.type === "Discussion" ? readDiscussion : readRestThread;
  return read(github, subject, since, from);
}

const HISTORY = `query History($id: ID!) { node(id: $id) { ... on Comment {
  createdViaEmail publishedAt lastEditedAt editor ${ACTOR}
  userContentEdits(first: 100) { totalCount nodes { editedAt diff editor ${ACTOR} } } } } }`;

const revision = z.object({ editedAt: moment, diff: z.string().nullish(), editor: actor });
const historyReply = z.object({
  node: z.object({
    createdViaEmail: z.boolean().nullish(),
    publishedAt: moment.nullish(),
    lastEditedAt: moment.nullish(),
    editor: actor,
    userContentEdits: z
      .object({ totalCount: z.int(), nodes: z.array(revision.nullable()).nullish() })
      .nullish(),
  }),
});

export interface History {
  isMailed: boolean;
  /** When others could first see it. An inline comment waits for its review. */
  publishedAt: number | undefined;
  lastEditedAt: number | undefined;
  editors: Account[];
  /** Whole earlier texts, oldest first, as far as GitHub keeps them. */
  revisions: { at: number; body: string }[];
  complete: boolean;
}

/** REST names only a post's first author, whoever has edited it since. */
export async function readHistory(github: GitHub, nodeId: string): Promise<History> {
  const { node } = await github.query(HISTORY, { id: nodeId }, historyReply);
  const { nodes: listed, totalCount = 0 } = node.userContentEdits ?? {};
  const nodes = listed?.filter((each) => each !== null) ?? [];
  return {
    isMailed: node.createdViaEmail === true,
    publishedAt: node.publishedAt ?? undefined,
    lastEditedAt: node.lastEditedAt ?? undefined,
    editors: [...(node.lastEditedAt ? [node.editor] : []), ...nodes.map(({ editor }) => editor)],
    revisions: nodes
      .flatMap(({ editedAt, diff }) => (diff ? [{ at: editedAt, body: diff }] : []))
      .sort((a, b) => a.at - b.at),
    complete: totalCount <= nodes.length,
  };
}

const REACT = `mutation React($id: ID!) {
  addReaction(input: { subjectId: $id, content: EYES }) { clientMutationId } }`;

/** GraphQL, because REST cannot react to a review or in a Discussion. */
export async function reactWithEyes(github: GitHub, nodeId: string): Promise<void> {
  await github.query(REACT, { id: nodeId }, z.unknown());
}
