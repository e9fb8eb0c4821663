import { type Context, definePlugin, perLoad } from "@hermes/plugin-sdk";
import { chatKey, onReaction, type Reaction, RecentMap } from "@hermes/plugin-sdk/turns";
import { excerptOf, noteFor } from "./note.ts";
import { isFresh, isSameReaction, keptEmojis, type State, state, withReaction } from "./pending.ts";

const MOST_EXCERPTS = 5000;

/** The start of each recent request, by chat and message id. It is never written to disk. */
const excerptsOf = perLoad(() => new RecentMap<string, string>(MOST_EXCERPTS));

async function noteReaction(
  ctx: Context<{ needs: "turns"; state: State }>,
  reaction: Reaction,
): Promise<void> {
  const { origin, message_id, custom } = reaction;
  const { turns } = ctx;
  const link = await turns.locate(origin, message_id);
  if (link.kind !== "reply") return;
  const turn = link.turns.at(-1);
  // With topics running side by side, there is no telling whose reply it was.
  if (!turn?.session_id || link.turns.some(({ thread_id }) => thread_id !== turn.thread_id)) return;
  const isPrivate = (await turns.isPrivate(origin)) !== false;
  if (!isPrivate && (!origin.user_id || origin.user_id !== turn.user_id)) return;
  const next = {
    chat: chatKey(origin),
    message_id,
    user_id: isPrivate ? undefined : origin.user_id,
    session_id: turn.session_id,
    request_id: turn.message_id,
    emojis: keptEmojis(reaction),
    custom,
    doubtful: link.doubtful || undefined,
    at: ctx.at,
  };
  await ctx.state.update((current) => {
    current.reactions = withReaction(current.reactions, next);
  });
}

export default definePlugin({
  name: "reaction-feedback",
  description: "Tells the agent, on its next turn, how you reacted to its messages",
  needs: ["turns"],
  state,
  privacy: {
    stores: [
      "The emojis and message ids of up to 20 recent reactions in each chat.",
      "In memory only: the first 60 characters of recent requests.",
    ],
    sends: ["Your reactions and those 60 characters, to the agent, with your next message."],
  },
  hooks: {
    pre_gateway_dispatch: {
      reads: ["event.internal", "event.text"],
      handle(event, ctx) {
        const { origin } = ctx.turns;
        if (event.event?.internal || !origin.message_id) return;
        const excerpt = excerptOf(event.event?.text ?? "");
        excerptsOf(ctx).set(`${chatKey(origin)}:${origin.message_id}`, excerpt);
      },
    },
    gateway_platform_event: onReaction(noteReaction),
  },
  decisions: {
    pre_llm_call: {
      reads: [],
      async decide(_, ctx) {
        const { turn, prompted, origin } = ctx.turns;
        if (!turn || !prompted) return undefined;
        const { session_id, user_id } = turn;
        const chat = chatKey(origin);
        const due = (await ctx.state.read()).reactions.filter(
          (each) =>
            !each.told &&
            each.chat === chat &&
            each.session_id === session_id &&
            (each.user_id ?? user_id) === user_id &&
            isFresh(each, ctx.at),
        );
        if (due.length === 0) return undefined;
        ctx.afterVerdict(async (counted) => {
          if (!counted) return;
          await ctx.state.update((current) => {
            current.reactions = current.reactions.map((each) =>
              due.some((one) => isSameReaction(one, each)) ? { ...each, told: true } : each,
            );
          });
        });
        const excerpts = excerptsOf(ctx);
        return { context: noteFor(due, ({ request_id }) => excerpts.get(`${chat}:${request_id}`)) };
      },
    },
  },
});
