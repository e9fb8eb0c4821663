import { expect, it } from "vitest";
import { progressOn } from "../src/report/progress.ts";

it.each([
  [true, ["\r\u001b[K50% reading stop-le", "\r\u001b[K"]],
  [false, []],
])("shows progress only late, within the width, and on a terminal (%s)", (isTTY, expected) => {
  const written: unknown[] = [];
  let nowMs = 0;
  const progress = progressOn(
    { isTTY, columns: 20, write: (text) => written.push(text) > 0 },
    () => nowMs,
  );
  progress.show("stop-ledger", 0.1);
  nowMs = 600;
  progress.show("stop-ledger", 0.5);
  progress.show("stop-ledger", 0.501);
  progress.clear();
  expect(written).toEqual(expected);
});
