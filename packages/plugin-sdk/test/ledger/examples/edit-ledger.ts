import { extname } from "node:path";
import { count, defineLedger, field, median, sum, top } from "@hermes/plugin-sdk/ledger";
import * as z from "zod";

function typesOf(paths: readonly string[]): Record<string, number> {
  const types: Record<string, number> = {};
  for (const type of paths.map((path) => extname(path).toLowerCase() || "(none)")) {
    types[type] = (types[type] ?? 0) + 1;
  }
  return types;
}

export default defineLedger({
  name: "edit-ledger",
  description: "Records how many files each turn changed",
  command: "edit-log",
  file: "edits.jsonl",
  title: "Turns that changed files",
  row: {
    session: field.hash(),
    model: field.label(200, "unknown"),
    attempt: field.count(),
    files: field.count(),
    types: field.json(z.record(z.string(), z.number()), {}),
  },
  record: {
    pre_verify: {
      reads: ["session_id", "model", "attempt", "changed_paths"],
      row: ({ session_id, changed_paths = [], ...event }) => ({
        ...event,
        session: session_id,
        files: changed_paths.length,
        types: typesOf(changed_paths),
      }),
    },
  },
  revise: {
    key: "session",
    merge: (earlier, { attempt, ts, files, types }) =>
      attempt > 0 ? { ...earlier, ts, files, types } : undefined,
  },
  groups: {
    models: "model",
    types: {
      by: (row) => Object.keys(row.types),
      summary: { files: sum((row, type) => row.types[type]), turns: count() },
      order: [sum((row, type) => row.types[type])],
      total: "never",
    },
  },
  summary: {
    turns: count(),
    files: sum("files"),
    median: median("files"),
    "top type": top("types", { showCount: false }),
  },
  recent: { model: "model", files: "files" },
});
