import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import auxLedger from "@hermes/aux-ledger";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import stopLedger from "@hermes/stop-ledger";

const DAY_SECONDS = 86_400;
const LIVE_FILE_BYTES = 2_000_000;
/** The rows of the last day, which are in the live file. */
export const RECENT_ROWS = 5000;

let seed = 1;
function random(below: number): number {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed % below;
}
const oneOf = (...values: string[]): string => values[random(values.length)];

export const LEDGERS = {
  "stop-log": {
    plugin: stopLedger,
    hook: "agent_loop_stopped",
    file: "stops.jsonl",
    row: (ts: number) => ({
      ts,
      session: (0x10_0000_0000_00 + random(2000) * 7919).toString(16),
      platform: oneOf("telegram", "discord", "tui", "slack"),
      cause: oneOf("stop", "stop", "new"),
      detail: oneOf("stop_command", "new_command", "session_interrupt"),
    }),
  },
  aux: {
    plugin: auxLedger,
    hook: "post_auxiliary_call",
    file: "calls.jsonl",
    row: (ts: number) => ({
      ts,
      session_id: `20260101_120000_${random(2000).toString(16).padStart(8, "0")}`,
      aux_task: oneOf("title_generation", "compression", "vision", "approval"),
      provider: oneOf("openrouter", "anthropic"),
      model: oneOf("small-model", "large-model"),
      response_model: "",
      retry_count: 0,
      streaming: false,
      duration_s: random(9000) / 1000,
      error_type: random(20) ? null : "RateLimitError",
      has_usage: true,
      input_tokens: random(9000),
      output_tokens: random(400),
      cache_read_tokens: 0,
      cache_write_tokens: 0,
      reasoning_tokens: 0,
    }),
  },
} as const;

export type LedgerCommand = keyof typeof LEDGERS;

/**
 * Gives ours and the baseline `rows` rows each: the baseline in one file, and ours as a year of
 * history that the ledger itself rotates and compresses.
 */
export async function fillLedger(
  home: string,
  command: LedgerCommand,
  rows: number,
): Promise<void> {
  const { plugin, hook, file, row } = LEDGERS[command];
  const folders = [plugin.name, "baseline"].map((name) => join(home, "plugin-data", name));
  const [ours, baseline] = folders.map((folder) => join(folder, file));
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  const now = Math.floor(Date.now() / 1000);
  const line = (ts: number): string => `${JSON.stringify(row(Math.round(ts * 1000) / 1000))}\n`;
  const old = rows - RECENT_ROWS;
  const timeOf = (index: number): number => now - DAY_SECONDS * (367 - (365 * index) / old);
  const host = createFakeHost({ plugins: [plugin], home });
  const rowsInSegment = Math.ceil((1.08 * LIVE_FILE_BYTES) / line(now + 0.123).length);
  for (let index = 0; index < old; ) {
    // The last segment takes the remainder, so that each is large enough to rotate.
    const end = old - index < 2 * rowsInSegment ? old : index + rowsInSegment;
    let text = "";
    while (index < end - 1) text += line(timeOf(index++));
    appendFileSync(baseline, text + line(timeOf(index)));
    appendFileSync(ours, text);
    await host.emit(hook, {}, { at: timeOf(index++) });
  }
  await host.close();
  const recent = Array.from({ length: RECENT_ROWS }, (_, index) =>
    line(now - RECENT_ROWS + index),
  ).join("");
  for (const path of [ours, baseline]) appendFileSync(path, recent);
}
