import { join } from "node:path";
import { readFiles, waitFor } from "../../mocks/index.ts";
import type { Home } from "./home.ts";

/** The ledgers that replace Python plugins: their commands and files. */
export const LEDGERS = {
  "stop-ledger": { command: "/stop-log", file: "stops.jsonl" },
  "approval-ledger": { command: "/approval-log", file: "approvals.jsonl" },
  "aux-ledger": { command: "/aux", file: "calls.jsonl" },
  "command-ledger": { command: "/command-log", file: "commands.jsonl" },
  "error-ledger": { command: "/errors", file: "errors.jsonl" },
  "stream-speed": { command: "/speed", file: "streams.jsonl" },
  "voice-ledger": { command: "/voice-log", file: "voice.jsonl" },
};

export type Ledger = keyof typeof LEDGERS;
export const ledgerNames = Object.keys(LEDGERS) as Ledger[];

export const ledgerFile = (ledger: Ledger): string =>
  `plugin-data/${ledger}/${LEDGERS[ledger].file}`;

/** Waits for a row that has all of `fields`, and returns it. */
export function waitForRow(home: Home, ledger: Ledger, fields: Record<string, unknown>) {
  const file = ledgerFile(ledger);
  const fits = (row: Record<string, unknown>) =>
    Object.entries(fields).every(([key, value]) => row[key] === value);
  const describe = () => `${JSON.stringify(fields)} in ${file}, which holds:\n${home.read(file)}`;
  return waitFor(() => home.rows(file).find(fits), describe);
}

/** The files below `folder` whose name or contents hold `word`, in any case. */
export function filesHolding(folder: string, word: string): string[] {
  const holds = (text: string) => text.toLowerCase().includes(word.toLowerCase());
  return [...readFiles(folder)]
    .filter(([path, bytes]) => holds(path) || holds(bytes.toString("latin1")))
    .map(([path]) => join(folder, path));
}

/** Midnight would start a new day's budget in the middle of a test. */
export function zoneAtNoon(): string {
  const hoursWest = new Date().getUTCHours() - 12;
  return `Etc/GMT${hoursWest < 0 ? "" : "+"}${hoursWest}`;
}
