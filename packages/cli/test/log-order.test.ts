import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { appendLog, logReader } from "@hermes/host-hermes/logs";
import { expect, it, onTestFinished } from "vitest";
import { readInOrder } from "../src/log-lines.ts";

function twoLogs() {
  const folder = mkdtempSync(join(tmpdir(), "logs-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return {
    write: (plugin: string, at: number, message: string) =>
      appendLog(folder, { at, plugin, level: "info", message }),
    readTrace: logReader(folder, "trace"),
    readLog: logReader(folder, "log"),
  };
}

it("keeps the order of lines that two logs got in one millisecond", () => {
  const { write, readTrace, readLog } = twoLogs();
  write("trace", 1, "event");
  write("log", 1, "printed");
  write("trace", 1, "verdict");
  const shown = readInOrder([readTrace, readLog]).map(({ message }) => message);
  expect(shown).toEqual(["event", "printed", "verdict"]);
});

it("keeps the order of lines that are written between the reading of two logs", () => {
  const { write, readTrace, readLog } = twoLogs();
  let hasWritten = false;
  const readLogLate = () => {
    if (!hasWritten) {
      write("trace", 1, "event");
      write("log", 2, "printed");
      hasWritten = true;
    }
    return readLog();
  };
  const shown = readInOrder([readTrace, readLogLate]).map(({ message }) => message);
  expect(shown).toEqual(["event", "printed"]);
});
