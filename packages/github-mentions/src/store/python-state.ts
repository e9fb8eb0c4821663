import { describeIssues, PluginError } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";
import { moment, repoName, type Subject, subjectOfLink } from "../github/post.ts";
import { readText } from "../read-text.ts";
import { NOTICE_ROUTE, WORK_ROUTE } from "../settings.ts";
import type { Setup } from "../setup.ts";
import { excerpt, markUntrusted, sha256 } from "../text.ts";
import { replyMarker } from "../watcher/wording.ts";
import type { Request } from "./schemas.ts";
import { checkOwner, type Store } from "./store.ts";

/** Each poll looks this far behind the last, because GitHub can be late. */
export const OVERLAP_SECONDS = 300;
const RECORD = "python-import";

const key = z.string().regex(/^[0-9a-f]{64}$/);
const described = z.looseObject({ repo: repoName, url: z.string() });
const pythonState = z.object({
  identity: z.object({ bot: z.string(), profile: z.string() }),
  cursor: moment,
  seen: z.record(key, z.record(z.string(), z.string())),
  pending: z.record(key, described.extend({ author: z.string() })).default({}),
  active: z.record(key, described.extend({ work_id: key, started: moment })).default({}),
});

/** The key under which the Python plugin remembers one text of one comment. */
export function pythonKey(url: string, body: string): string {
  return sha256(`${url}\n${body}`);
}

/** The Python plugin's delivery id, so that Hermes knows a request that both of us sent. */
export function workIdFor(pythonKey: string): string {
  return sha256(pythonKey + WORK_ROUTE);
}

function parse(file: string, text: string): z.output<typeof pythonState> {
  let fault = "it is not JSON";
  try {
    const parsed = pythonState.safeParse(JSON.parse(text));
    if (parsed.success) return parsed.data;
    fault = describeIssues(parsed.error);
  } catch {
    // The parser's own message would quote the file.
  }
  throw new PluginError(
    "damaged_state",
    `${file} is damaged (${fault}) and was left as it is; repair it, or move it away to start afresh`,
  );
}

function common(entry: z.output<typeof described>, now: number) {
  const title = String(entry.topic ?? "");
  const fallback: Subject = { repo: entry.repo, type: "Other", title };
  return {
    subject: { ...(subjectOfLink(entry.url) ?? fallback), title },
    url: entry.url,
    language: entry.language === "de" ? ("de" as const) : ("en" as const),
    summary: excerpt(String(entry.request ?? ""), 180),
    failures: 0,
    due_at: now,
  };
}

/**
 * Takes over the Python plugin's cursor, queue and memory, again whenever its file has changed.
 * The file is only read. Returns the keys of what it has taken.
 */
export async function importPythonState(setup: Setup, store: Store): Promise<Set<string>> {
  const { pythonStateFile: file, settings } = setup;
  const earlier = await store.imported.get(RECORD);
  const keys = new Set(earlier?.keys);
  const text = readText(file, 32);
  if (text === undefined || sha256(text) === earlier?.digest) return keys;
  const state = parse(file, text);
  checkOwner(setup, file, { ...state.identity, bot: state.identity.bot.toLowerCase() });

  const now = setup.now();
  const to = await setup.notifier.destination();
  const ours = new Set([...(await store.requests.all(() => {})).values()].map(({ url }) => url));
  const add = async (id: string, request: Request): Promise<void> => {
    if (!keys.has(id) && !ours.has(request.url))
      await store.requests.update(id, (old) => old ?? request);
    keys.add(id);
  };
  for (const [id, entry] of Object.entries(state.pending)) {
    if (state.seen[id]?.[WORK_ROUTE]) continue;
    const { _work_route: route, ...fields } = entry;
    // It may meet our prompt, which names three more fields and trusts whatever is not fenced.
    const payload = {
      ...fields,
      body: markUntrusted(`request by ${entry.author}`, String(entry.body ?? "")),
      thread_title: markUntrusted("thread title", excerpt(String(entry.thread_title ?? ""), 256)),
      api_url: settings.api_url,
      context: "",
      reply_marker: replyMarker(id),
    };
    const { discord_chat_id: chat, notice } = entry;
    const announced = !notice || state.seen[id]?.[NOTICE_ROUTE];
    await add(id, {
      ...common(entry, now),
      status: "queued",
      author: { login: entry.author.toLowerCase() },
      asked_at: moment.safeParse(entry.changed_at).data ?? state.cursor,
      route: String(route ?? (entry.issue_number ? settings.work_route : settings.other_route)),
      work_id: workIdFor(id),
      body: JSON.stringify(payload),
      to: chat ? { platform: "discord", chat_id: String(chat) } : to,
      announcement: announced ? undefined : { text: String(notice), tries: 0 },
      // It may have been posted already.
      sent_at: now,
    });
  }
  for (const [id, job] of Object.entries(state.active)) {
    await add(id, {
      ...common(job, now),
      status: "running",
      author: { login: "" },
      asked_at: job.started - OVERLAP_SECONDS,
      route: String(job.route ?? settings.work_route),
      work_id: job.work_id,
      to,
      sent_at: job.started,
    });
  }
  for (const [id, stamps] of Object.entries(state.seen)) if (stamps[WORK_ROUTE]) keys.add(id);
  await store.changeWatch(({ start, cursor }) => ({
    start: start ?? state.cursor - OVERLAP_SECONDS,
    cursor: cursor ?? state.cursor,
  }));
  await store.imported.update(RECORD, () => ({ digest: sha256(text), keys: [...keys] }));
  setup.log.info(`took over ${keys.size} requests from ${file}`);
  return keys;
}
