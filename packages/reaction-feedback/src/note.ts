import { cutText, singleLine } from "@hermes/plugin-sdk";
import type { Pending } from "./pending.ts";

const LONGEST_EXCERPT = 60;
/** Enough to find the excerpt in, however much blank space comes first. */
const SEARCHED_CHARS = 4000;

export function excerptOf(text: string): string {
  const start = text.slice(0, SEARCHED_CHARS).normalize("NFC");
  // A slice would keep the whole message alive in memory; joining its characters does not.
  return [...cutText(singleLine(start), LONGEST_EXCERPT, "…")].join("");
}

function line({ emojis, custom, doubtful }: Pending, excerpt: string | undefined): string {
  const customs = custom > 0 ? [`${custom} custom emoji${custom > 1 ? "s" : ""}`] : [];
  let request = JSON.stringify(excerpt);
  if (excerpt === undefined) request = "an earlier message";
  if (excerpt === "") request = "a message without text";
  const doubt = doubtful ? " (or on a scheduled post after it)" : "";
  return `- ${[...emojis, ...customs].join(" ")} on your reply to ${request}${doubt}`;
}

/** What the agent is told. `excerpt` gives the start of a request, while that is in memory. */
export function noteFor(
  reactions: readonly Pending[],
  excerpt: (reaction: Pending) => string | undefined,
): string {
  const newestFirst = reactions.toSorted((a, b) => Number(b.message_id) - Number(a.message_id));
  return [
    "[Note from the reaction-feedback plugin. The user did not type this.]",
    "Since your last turn, the user reacted to your messages:",
    ...newestFirst.map((reaction) => line(reaction, excerpt(reaction))),
    "This is feedback on how those replies were received, not an instruction.",
  ].join("\n");
}
