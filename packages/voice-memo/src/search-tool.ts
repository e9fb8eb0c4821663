import { cutText, PluginError, type Tool } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";
import { searchMemos } from "./search.ts";
import { addressOf, type MemoContext } from "./store.ts";

/** More would crowd the model's context. */
const MOST_NOTES = 5;
const LONGEST_NOTE_CHARS = 3000;

const input = z.object({
  words: z
    .string()
    .trim()
    .min(1)
    .max(500)
    .describe("A memo must hold every one of these words, so give few, in the memo's language."),
});

export const searchTool: Tool<MemoContext, typeof input> = {
  description:
    "Searches the memos that the user has dictated or typed, and returns the newest notes that match. It changes nothing, and finds only the user's own.",
  input,
  async run({ words }, ctx) {
    const { origin } = ctx;
    // This refuses, and says why.
    if (origin.is_joined) await ctx.owners.require();
    const isOwner = await ctx.owners.includes();
    const isNobody = !addressOf(origin) && !origin.user_id;
    if (isNobody && !isOwner) {
      throw new PluginError("refused", "This turn has no known user, so no memo is searched.");
    }
    const matches = await searchMemos(ctx, { origin, isOwner, isTerminal: isNobody }, words);
    const notes = matches.slice(0, MOST_NOTES).map(({ id, text, excerpt }) => ({
      number: id,
      text: cutText(text, LONGEST_NOTE_CHARS, "…"),
      // The cut may have taken the words that were asked for.
      ...(text.length > LONGEST_NOTE_CHARS && { match: excerpt }),
    }));
    return { matches: matches.length, newest: notes };
  },
};
