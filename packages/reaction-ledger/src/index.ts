import {
  compareCodePoints,
  count,
  counted,
  defineLedger,
  distinct,
  field,
  formats,
  fromGroup,
  latest,
  top,
} from "@hermes/plugin-sdk/ledger";
import { CUSTOM, loadNames, nameOf } from "./names.ts";

interface Reactions {
  message: string;
  emojis: readonly string[];
  custom: number;
}

const labelsOf = ({ emojis, custom }: Reactions): readonly string[] =>
  custom ? [...emojis, CUSTOM] : emojis;
const isRemoved = (row: Reactions): boolean => row.message !== "" && labelsOf(row).length === 0;
/** In any skin tone. */
const carries =
  (emoji: string) =>
  ({ emojis }: Reactions): boolean =>
    emojis.some((each) => each.startsWith(emoji));
const customLast = (a: string, b: string): number =>
  Number(a === CUSTOM) - Number(b === CUSTOM) || compareCodePoints(a, b);

export default defineLedger({
  name: "reaction-ledger",
  description: "Records emoji reactions in your chats, without ids or text",
  privacy: {
    stores: [
      "One row per change of a message's reactions: time, platform, the emoji, and hashes of the chat and message. No names or text.",
    ],
  },
  command: "reaction-log",
  file: "reactions.jsonl",
  title: "Reactions",
  noun: "reaction change",
  row: {
    platform: field.label(40, "unknown"),
    chat: field.hash(),
    message: field.hash(),
    emojis: field.labels(16, 20),
    custom: field.count(),
    update: field.id(),
  },
  record: {
    gateway_platform_event: {
      reads: [
        "platform",
        "event_type",
        "payload.chat_id",
        "payload.message_id",
        "payload.update_id",
        "payload.emojis",
        "payload.custom_emoji_ids",
      ],
      row({ event_type, payload = {}, ...event }) {
        const [chat, message] = [payload.chat_id?.trim(), payload.message_id?.trim()];
        if (event_type !== "reaction" || !chat || !message) return undefined;
        const platform = field.label(40, "unknown").write(event.platform);
        return {
          platform,
          chat: `${platform}:${chat}`,
          message: `${platform}:${chat}:${message}`,
          emojis: payload.emojis,
          custom: payload.custom_emoji_ids?.length,
          update: [payload.update_id, platform, payload],
        };
      },
    },
  },
  prepare: loadNames,
  revise: { key: "message" },
  where: (row) => row.message !== "" && !isRemoved(row),
  groups: {
    emojis: { by: labelsOf, unlisted: true, total: "always", totalLabel: "all", leftAligned: 2 },
  },
  metrics: {
    messages: { of: count(), meaning: "Messages that carry a reaction" },
    chats: { of: distinct("chat"), meaning: "Chats with such a message" },
    thumbs_up: { of: count(carries("👍")), meaning: "Messages that carry a 👍" },
    thumbs_down: { of: count(carries("👎")), meaning: "Messages that carry a 👎" },
    last: { of: latest(), meaning: "The latest reaction" },
  },
  headline: ["messages", "thumbs_up", "thumbs_down"],
  summary: [{ name: fromGroup(({ label = "" }) => nameOf(label)) }, "messages", "chats", "last"],
  order: [count(), fromGroup(({ label }) => Number(label !== CUSTOM), formats.whole)],
  periods: {
    summary: [
      "messages",
      "chats",
      { top: top(labelsOf, { showCount: false, ties: customLast }) },
      "last",
    ],
    total: "never",
  },
  footer: [
    "Only the reactions that a message has now are counted.",
    {
      count: isRemoved,
      text: (removed) =>
        removed > 0 ? `Reactions were removed from ${counted(removed, "message")}.` : undefined,
    },
  ],
  empty: {
    count: isRemoved,
    text: (removed) => `none recorded${removed > 0 ? ` (${removed} removed)` : ""}`,
  },
  recentTitle: "Reaction changes",
  recentLeftAligned: 2,
  recent: {
    reactions: (row) => labelsOf(row).join(" ") || "(removed)",
    message: (row) => row.message || null,
    chat: (row) => row.chat || null,
  },
});
