import type { BaseContext } from "../context.ts";
import type { Origin } from "../origin.ts";
import { perLoad } from "../per-load.ts";
import { RecentMap } from "../turns/recent-map.ts";
import { type Field, field } from "./fields.ts";

const MOST_CONVERSATIONS = 1000;

const hash = field.hash().write;
const sessionIdsIn = perLoad(() => new RecentMap<string, string>(MOST_CONVERSATIONS));

/** Remembers a conversation's session, for a later caller whose origin has only the key. */
export function noteSession(ctx: BaseContext): void {
  const { session_key, session_id } = ctx.origin;
  if (session_key && session_id) sessionIdsIn(ctx).set(session_key, session_id);
}

function isTerminal({ user_id, chat_id, session_id, session_key, platform }: Origin): boolean {
  const isOwnKey = !session_key || platform === "cli" || platform === "tui";
  return !user_id && !chat_id && !session_id && isOwnKey;
}

/**
 * Every way in which a row may name the caller's session: by id or by key, plain or hashed.
 * `undefined` in a terminal, which has no session of its own.
 */
export async function callersSession(
  ctx: BaseContext,
  stored: Field<never, unknown> | undefined,
): Promise<ReadonlySet<unknown> | undefined> {
  if (isTerminal(ctx.origin) && (await ctx.owners.includes())) return undefined;
  const { session_key = "", session_id = sessionIdsIn(ctx).get(session_key) } = ctx.origin;
  const names = [session_id, session_key].filter((name) => !!name);
  return new Set(names.flatMap((name) => [name, hash(name), stored?.write(name as never) ?? name]));
}

/** What a ledger's rows say of whose they are. */
export interface Attribution<Row> {
  whose: ((row: Row, label: string) => string) | undefined;
  sessionOf: ((row: Row, label: string) => string) | undefined;
  sessionField: Field<never, unknown> | undefined;
}

/**
 * Which rows the caller may see, or `undefined` for all. Among strangers, a ledger that records no
 * user shows a guest their session, and one that records no session either refuses them.
 */
export async function visibleRows<Row>(
  ctx: BaseContext,
  { whose, sessionOf, sessionField }: Attribution<Row>,
): Promise<((row: Row) => boolean) | undefined> {
  if (!(whose || ctx.host.has("strangers")) || (await ctx.owners.includes())) return undefined;
  // Otherwise it would seem that nothing was recorded.
  if (ctx.origin.is_joined && !ctx.origin.user_id) await ctx.owners.require();
  if (whose) {
    const user = field.user().write(ctx.origin);
    return (row) => user !== "" && whose(row, "") === user;
  }
  if (!sessionOf) await ctx.owners.require();
  const session = await callersSession(ctx, sessionField);
  return (row) => !!session?.has(sessionOf?.(row, ""));
}
