import * as z from "@hermes/plugin-sdk/zod";
import { failedWith } from "../github/failure.ts";
import type { Account, Post, Thread } from "../github/post.ts";
import { readHistory } from "../github/threads.ts";
import { newParts, withoutMailCopy } from "../mail-copy.ts";
import { mentionsUser } from "../mentions.ts";
import { pythonKey } from "../store/python-state.ts";
import type { Watch } from "../store/schemas.ts";
import { timestamp } from "../text.ts";
import { RETENTION_SECONDS, requestId, type Session } from "./session.ts";

export type Verdict = { take: true; askedAt: number } | { take: false; reason: string };

function refuse(reason: string): Verdict {
  return { take: false, reason };
}

export function approvalOf(
  session: Session,
  { id }: Pick<Account, "id">,
): Watch["authors"][number] | undefined {
  const { watch, setup } = session;
  if (id === undefined || id === watch.identity?.bot_id) return undefined;
  return watch.authors.find(
    (pin) => pin.id === id && setup.settings.allowed_authors.includes(pin.login),
  );
}

export function isAllowedRepo({ setup }: Session, repo: string): boolean {
  const rules = setup.settings.allowed_repos.map((rule) => rule.toLowerCase());
  const name = repo.toLowerCase();
  return rules.length === 0 || rules.includes(name) || rules.includes(name.replace(/\/.*/, "/*"));
}

function whyNotApproved({ watch }: Session, { id, login }: Account): string {
  if (id !== undefined && id === watch.identity?.bot_id) return "the bot wrote it";
  const pin = watch.authors.find((each) => each.login === login.toLowerCase());
  if (!pin) return `@${login} is not in allowed_authors`;
  const approved = pin.id === null ? "did not exist when it was approved" : `was account ${pin.id}`;
  return `@${login} ${approved}, and this is account ${id ?? "unknown"}`;
}

async function isInTeam({ github, setup }: Session, login: string): Promise<boolean> {
  const teams = setup.settings.required_teams;
  for (const team of teams) {
    const route = `GET /orgs/${team.replace("/", "/teams/")}/memberships/${encodeURIComponent(login)}`;
    try {
      const { state } = await github.request(route, z.object({ state: z.string() }));
      if (state === "active") return true;
    } catch (error) {
      if (!failedWith(error, "gone")) throw error;
    }
  }
  return teams.length === 0;
}

/** Whether the mention is more than a copy of what was said before in the thread. */
async function isNewMention(
  bot: string,
  thread: Thread,
  post: Post,
  beside: readonly Post[],
  isMailed: boolean,
): Promise<boolean> {
  const isOpening = thread.opening?.nodeId === post.nodeId;
  const others = isOpening ? [] : [thread.opening ?? [], await thread.earlier(post), beside].flat();
  const earlier = others.filter(
    ({ nodeId, createdAt, body }) =>
      nodeId !== post.nodeId && createdAt <= post.createdAt && mentionsUser(body, bot),
  );
  return newParts(post.body, earlier, isMailed).some((part) => mentionsUser(part, bot));
}

/** Decides whether a post starts work. Polls and `explain` both ask here. */
export async function judge(
  session: Session,
  thread: Thread,
  post: Post,
  since: number,
  beside: readonly Post[],
): Promise<Verdict> {
  const { github, setup, watch, store, pythonKeys } = session;
  const { bot } = setup.settings;
  const { repo } = thread.subject;
  if (store.requests.has(requestId(post.nodeId))) return refuse("it was taken before");
  if (!post.body.toLowerCase().includes(`@${bot}`)) return refuse(`it does not mention @${bot}`);
  if (!isAllowedRepo(session, repo)) return refuse(`${repo} is not in allowed_repos`);
  const approval = approvalOf(session, post.author);
  if (!approval) return refuse(whyNotApproved(session, post.author));

  const floors: [number, string][] = [
    [watch.start ?? 0, "the watch began"],
    [approval.since, `@${approval.login} was approved`],
    [github.now() - RETENTION_SECONDS, "the 90 days that are remembered"],
    [since, "the part of the thread that is new"],
  ];
  const tooOld = (at: number): Verdict | undefined => {
    const [floor, event] = floors.find(([floor]) => at < floor) ?? [];
    return floor === undefined
      ? undefined
      : refuse(`the mention dates from before ${event} (${timestamp(floor)})`);
  };
  const untouched = tooOld(post.updatedAt ?? Number.POSITIVE_INFINITY);
  if (untouched) return untouched;
  if (!mentionsUser(post.body, bot) && withoutMailCopy(post.body) === post.body) {
    return refuse(`@${bot} stands only in code, a quote, a link or a longer name`);
  }

  let askedAt = post.createdAt;
  const texts = [post.body];
  const history = await readHistory(github, post.nodeId).catch((error) => {
    // Equal times can hide only an edit in the post's first second, which is not worth waiting for.
    if (post.updatedAt !== post.createdAt) throw error;
  });
  if (history) {
    const stranger = history.editors.find((editor) => !approvalOf(session, editor));
    if (stranger) return refuse(`it was edited by @${stranger.login}, who is not approved`);
    if (!history.complete) return refuse("GitHub does not list all of its edits (100 at most)");
    // Correcting a typo in an old request does not make it new.
    const first = history.revisions.find(({ body }) => mentionsUser(body, bot));
    askedAt = Math.max(askedAt, history.publishedAt ?? 0, first?.at ?? history.lastEditedAt ?? 0);
    texts.push(...history.revisions.map(({ body }) => body));
  }
  if (texts.some((text) => pythonKeys.has(pythonKey(post.url, text)))) {
    return refuse("the Python plugin took it");
  }
  const old = tooOld(askedAt);
  if (old) return old;
  if (!(await isNewMention(bot, thread, post, beside, history?.isMailed ?? false))) {
    return refuse(`@${bot} stands only in a mail client's copy of an earlier message`);
  }
  if (!(await isInTeam(session, post.author.login))) {
    return refuse(
      `@${post.author.login} is in none of required_teams, or the token lacks read:org`,
    );
  }
  return { take: true, askedAt };
}
