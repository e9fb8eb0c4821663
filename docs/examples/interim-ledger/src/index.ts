import {
  count,
  defineLedger,
  distinct,
  field,
  formats,
  latest,
  median,
  ratio,
} from "@hermes/plugin-sdk/ledger";

const STREAM = ["session_id", "turn_id", "surface", "model", "provider", "iteration"] as const;

export default defineLedger({
  name: "interim-ledger",
  description: "Records how much the agent says between tool calls",
  command: "interim-log",
  file: "interim.jsonl",
  title: "Mid-turn messages",
  noun: "message",
  row: {
    session: field.hash(),
    turn: field.hash(),
    surface: field.label(40, "unknown"),
    model: field.label(200, "unknown"),
    provider: field.label(200, "unknown"),
    iteration: field.count(),
    chars: field.count(),
    streamed: field.flag(),
  },
  record: {
    on_interim_message: {
      reads: [...STREAM, "text_chars", "already_streamed"],
      row: (event) => ({
        ...event,
        session: event.session_id,
        turn: event.turn_id,
        chars: event.text_chars,
        streamed: event.already_streamed,
      }),
    },
  },
  groups: { models: "model", providers: "provider", surfaces: "surface" },
  metrics: {
    messages: { of: count(), meaning: "Messages between tool calls" },
    turns: { of: distinct(["session", "turn"]), meaning: "Turns with such a message" },
    per_turn: { of: ratio(count(), distinct(["session", "turn"])), meaning: "Messages in a turn" },
    median_chars: { of: median("chars", formats.whole), meaning: "A message's length" },
    last: { of: latest(), meaning: "The latest message" },
  },
  recent: ["model", "surface", { step: "iteration" }, "chars", "streamed"],
});
