import { describe, expect, it } from "vitest";
import { askedSpan, periodLabels } from "../src/windows.ts";

const at = (time: string): number => Date.parse(time) / 1000;
const clock = { now: at("2026-10-26T12:00+01:00"), timeZone: "Europe/Berlin" };

describe("the previous period", () => {
  it.each([
    ["", "the 7 days before", "2026-10-12T11:00Z", "2026-10-19T11:00Z"],
    ["1h", "the hour before", "2026-10-26T09:00Z", "2026-10-26T10:00Z"],
    ["yesterday", "the day before", "2026-10-24T00:00+02:00", "2026-10-25T00:00+02:00"],
    ["today", "as much of the day before", "2026-10-25T00:00+02:00", "2026-10-25T12:00+02:00"],
    ["2026-03", "the month before", "2026-02-01T00:00+01:00", "2026-03-01T00:00+01:00"],
    ["2026-01..2026-02", "the 2 months before", "2025-11-01T00:00+01:00", "2026-01-01T00:00+01:00"],
    [
      "2026-03-30 2026-04-01",
      "the 3 days before",
      "2026-03-27T00:00+01:00",
      "2026-03-30T00:00+02:00",
    ],
  ])("of %j is %s", (words, label, from, to) => {
    expect(askedSpan(words.split(" "), clock).previous).toEqual({
      label,
      from: at(from),
      to: at(to),
    });
  });

  it.each(["all", "weeks", "2027-01"])("of %s does not exist", (word) => {
    expect(askedSpan([word], clock).previous).toBeUndefined();
  });
});

it.each(["clear", "recent", "session", "models", "7x"])("refuses the word %s", (word) => {
  expect(() => askedSpan([word], clock)).toThrow(`report does not take "${word}"`);
});

it("has no bar for the hour that the clocks skip", () => {
  const labels = periodLabels(
    "hours",
    at("2026-03-29T00:00+01:00"),
    at("2026-03-30T00:00+02:00"),
    clock.timeZone,
  );
  expect(labels).toHaveLength(23);
  expect(labels).not.toContain("2026-03-29 02:00");
});
