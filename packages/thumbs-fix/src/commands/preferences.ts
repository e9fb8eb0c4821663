import { inlineText } from "@hermes/plugin-sdk";
import { asPreference } from "../2-draft/preference.ts";
import {
  keepPreference,
  PREFER_HINT,
  PREFERENCE_LIMIT,
  preferencesOf,
  requireRoom,
} from "../3-approval/preferences.ts";
import { withdrawMessages } from "../chat/messages.ts";
import { inConversation, isAsking } from "../repair/repair.ts";
import { addRepair, changeBook, exclusively, moveRepair, readRepairs } from "../repair/store.ts";
import { type CommandCtx, listedRepairs, usage, voiceFor } from "./caller.ts";

async function listPreferences(ctx: CommandCtx): Promise<string[]> {
  const all = preferencesOf(await readRepairs(ctx), ctx.origin);
  const shown = preferencesOf(await listedRepairs(ctx), ctx.origin);
  if (all.length === 0) return [`You have no standing preference. ${PREFER_HINT}`];
  const hidden = all.length - shown.length;
  return [
    ...shown.map(({ id, preference = "" }) => `Repair ${id}: ${inlineText(preference)}`),
    hidden > 0 ? `${hidden} from other chats can be seen in a direct chat.` : "",
    "To take one back: /feedback undo followed by the id.",
  ];
}

/** The user's own words need no further approval. They settle an open offer or question too. */
export function preferCommand(args: string, ctx: CommandCtx): Promise<string[]> {
  if (args === "") return listPreferences(ctx);
  const preference = asPreference(args);
  if (!preference) throw usage(`${PREFERENCE_LIMIT} Shorten it, and send it again.`);
  return exclusively(ctx, async () => {
    const repairs = await readRepairs(ctx);
    requireRoom(repairs, ctx.origin);
    const open = repairs.findLast(
      (each) => inConversation(each, ctx.origin) && (each.state === "offered" || isAsking(each)),
    );
    const offer = { state: "offered", preference } as const;
    const { platform, chat_id, thread_id, user_id } = ctx.origin;
    const origin = { platform, chat_id, thread_id, user_id };
    const first = { origin, reachable: voiceFor(ctx) === "send", created_at: ctx.now() };
    if (open) await withdrawMessages(ctx, open);
    const repair = await (open
      ? moveRepair(ctx, open.id, offer)
      : changeBook(ctx, (book) => addRepair(book, { ...first, ...offer })));
    return [await keepPreference(ctx, repair, ctx.origin)];
  });
}
