import {
  count,
  defineLedger,
  field,
  formats,
  latest,
  median,
  sum,
} from "@hermes/plugin-sdk/ledger";

const sizeOf = ({ bytes }: { bytes: number | null }): number | null =>
  Number.isInteger(bytes) ? bytes : null;

export default defineLedger({
  name: "voice-ledger",
  description: "Records which providers transcribe voice notes, and how much audio",
  privacy: {
    stores: [
      "One row per recording: time, source, provider, model, language and file size. No audio, file name or transcript.",
    ],
  },
  command: "voice-log",
  file: "voice.jsonl",
  title: "Transcribed recordings",
  noun: "recording",
  row: {
    source: field.label(40, "unknown"),
    provider: field.label(60, "unknown"),
    model: field.label(60, "default"),
    language: field.label(20, "auto"),
    bytes: field.optionalCount(),
  },
  record: {
    pre_transcription: {
      reads: ["source", "provider", "model", "language", "file_bytes"],
      row: (event) => ({ ...event, bytes: event.file_bytes }),
    },
  },
  groups: { providers: "provider", models: "model", sources: "source", languages: "language" },
  metrics: {
    recordings: { of: count(), meaning: "Recordings sent for transcription" },
    audio: { of: sum(sizeOf, formats.bytes), meaning: "The size of all recordings" },
    median: { of: median(sizeOf, formats.bytes), meaning: "The size of a recording" },
    last: { of: latest(), meaning: "The latest recording" },
  },
  headline: ["recordings"],
  // Its models transcribe, and do not compare with those that chat.
  perModel: [],
  footer: "Recordings are counted before they are transcribed, so failed ones are included.",
  recentHeadline: ["provider", "audio"],
  recent: {
    source: "source",
    provider: "provider",
    model: "model",
    language: "language",
    audio: { value: sizeOf, format: formats.bytes },
  },
});
