import { createHash } from "node:crypto";
import { cutText, type Origin, singleLine } from "@hermes/plugin-sdk";
import { RecentMap } from "@hermes/plugin-sdk/turns";

const KEPT = 250;
const EXAMINED = 30;
const LISTED = 15;

export interface ProbeDetails {
  tool?: string | undefined;
  chars?: number | undefined;
  questions?: number | undefined;
  status?: string | undefined;
  kind?: string | undefined;
}

interface ProbeEntry extends ProbeDetails {
  seq: number;
  event: string;
  scope: string;
  turn: string;
  /** How many stream pieces the entry stands for. */
  pieces?: number;
}

interface Ids {
  session_id?: string | undefined;
  task_id?: string | undefined;
  turn_id?: string | undefined;
}

const digest = (id: string | undefined): string =>
  id ? createHash("sha256").update(id).digest("hex").slice(0, 8) : "-";

const clip = (text: string | undefined, limit: number): string | undefined =>
  text === undefined ? undefined : cutText(singleLine(text), limit);

function conversationOf({ platform, chat_id, thread_id, session_key }: Origin): string | undefined {
  return chat_id ? `${platform}:${chat_id}:${thread_id ?? ""}` : session_key;
}

/** The newest hook calls, without their content, to show that the plugin is wired up. */
export class Probe {
  readonly #entries: ProbeEntry[] = [];
  /** Stream hooks name only a session, so its conversation is remembered from the other hooks. */
  readonly #conversations = new RecentMap<string, string>(KEPT);
  #seq = 0;

  note(event: string, ids: Ids, origin: Origin, details: ProbeDetails = {}): void {
    this.#add({
      ...details,
      tool: clip(details.tool, 40),
      status: clip(details.status, 24),
      kind: clip(details.kind, 24),
      event,
      scope: this.#scopeOf(ids, origin),
      turn: digest(ids.turn_id),
    });
  }

  /** A turn's pieces add up in one entry, so that a long reply does not push the rest out. */
  notePiece(ids: Ids, origin: Origin, kind = "text", chars = 0): void {
    const isText = kind === "text";
    const event = isText ? "stream.text_delta" : "stream.nontext_ignored";
    const scope = this.#scopeOf(ids, origin);
    const turn = digest(ids.turn_id);
    const entry =
      this.#entries.findLast(
        (old) => old.event === event && old.turn === turn && old.scope === scope,
      ) ?? this.#add({ event, scope, turn, kind: clip(kind, 24) });
    entry.pieces = (entry.pieces ?? 0) + 1;
    if (isText) entry.chars = (entry.chars ?? 0) + chars;
  }

  report(origin: Origin): string {
    const scope = this.#scopeOf(origin, origin);
    const examined = this.#entries.slice(-EXAMINED);
    const own = examined.filter((entry) => scope !== "-" && entry.scope === scope);
    const counts = new Map<string, number>();
    for (const { event } of own) counts.set(event, (counts.get(event) ?? 0) + 1);
    const totals = [...counts].map(([event, count]) => `${event}: ${count}`);
    return [
      own.length === 0
        ? "No recent events from this session."
        : `This session (${scope}):\n${totals.join("\n")}`,
      own.slice(-LISTED).map(describe).join("\n"),
      `Events from other sessions: ${examined.length - own.length}\nThe buffer is shared by the whole profile. This covers its last ${EXAMINED} events.`,
    ]
      .filter(Boolean)
      .join("\n\n");
  }

  #add(fields: Omit<ProbeEntry, "seq">): ProbeEntry {
    const entry = { seq: ++this.#seq, ...fields };
    if (this.#entries.push(entry) > KEPT) this.#entries.shift();
    return entry;
  }

  #scopeOf({ session_id, task_id }: Ids, origin: Origin): string {
    const session = digest(session_id || task_id);
    const conversation = conversationOf(origin);
    if (!conversation) return this.#conversations.get(session) ?? session;
    const scope = digest(conversation);
    if (session !== "-") this.#conversations.set(session, scope);
    return scope;
  }
}

function describe({ seq, event, scope: _scope, turn, ...details }: ProbeEntry): string {
  const known = Object.entries(details).filter(([, value]) => value !== undefined);
  return [`${seq} ${event} turn=${turn}`, ...known.map((pair) => pair.join("="))].join(" ");
}
