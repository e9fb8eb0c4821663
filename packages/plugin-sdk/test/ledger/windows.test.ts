import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Calendar, formats, parseWindow } from "../../src/ledger/index.ts";
import { toDecimals, valueAtRank } from "../../src/ledger/numbers.ts";
import { line, NOW, setUp, upTo } from "./support.ts";

const time = (text) => Date.parse(text) / 1000;

describe("arguments", () => {
  it.each([
    ["", "last 24 hours:"],
    ["007D day", "last 7 days:"],
    ["1d 5h", "last 1 day:"],
    ["5h all", "all recorded:"],
    ["all session", "latest session:"],
    ["25 models recent", "last 24 hours, newest 1 of 1:"],
    ["today", "today:"],
    ["yesterday", "yesterday: none recorded."],
    ["2026-06-10", "2026-06-10:"],
    ["2026-06", "2026-06:"],
    ["2026-06-01..", "since 2026-06-01:"],
    ["2026-06-01..2026-06-10", "2026-06-01 to 2026-06-10:"],
    ["2026-06-01 to 2026-06-10", "2026-06-01 to 2026-06-10:"],
    ["2026-06-10 2026-06-01", "2026-06-01 to 2026-06-10:"],
    ["days", "last 24 hours:"],
    ["months", "all recorded:"],
    ["30d weeks", "last 30 days:"],
    ["2026-06-11 --tz Pacific/Auckland", "2026-06-11:"],
    ["2026-06-11 —tz=pacific/auckland", "2026-06-11:"],
  ])("'%s' gives %s", async (args, title) => {
    const reply = await setUp(line(NOW)).host.command(`/calls ${args}`);
    expect(reply.split("\n")[0]).toBe(`Calls, ${title}`);
  });

  it.each([
    ...["0h", "10000d", "30m", "1w", "25", "hours", "constructor"].map((word) => [
      word,
      `Unknown option: ${word}\n\nCalls.`,
    ]),
    ["recent 0", "Unknown option: 0"],
    ["recent 101", "Unknown option: 101"],
    ["oops help", "Unknown option: oops"],
    ["2026-02-30", "There is no date 2026-02-30"],
    ["2026-06-07..2026-06-01", "write 2026-06-01..2026-06-07"],
    ["--tz", "--tz needs a time zone"],
    ["--tz Mars/Olympus", "Unknown time zone: Mars/Olympus"],
    ["all ".repeat(300), "over 1000 characters"],
  ])("'%.30s' is wrong usage", async (args, message) => {
    const result = await setUp().host.dispatcher.command(`/calls ${args}`);
    expect(result).toEqual({ status: "usage", parts: [expect.stringContaining(message)] });
  });

  it("answers or refuses any words, in one harmless message, and deletes nothing", async () => {
    const { host, json } = setUp(line(NOW));
    const known = [
      "all",
      "recent",
      "7d",
      "5",
      "days",
      "weeks",
      "clear",
      "--tz",
      "UTC",
      "to",
      "..",
      "2026-06-01",
      "9999-12-31",
      "0000-01",
      "```",
      "MEDIA:/a.png",
    ];
    const words = fc.array(fc.oneof(fc.constantFrom(...known), fc.string({ unit: "binary" })), {
      maxLength: 5,
    });
    await fc.assert(
      fc.asyncProperty(words, async (typed) => {
        const { status, parts } = await host.dispatcher.command(`/calls day ${typed.join(" ")}`, {
          format: "chat",
        });
        expect([status === "failed", parts.length]).toEqual([false, 1]);
        expect(parts[0].replaceAll("\n", "")).not.toMatch(/\p{Cc}|media:/iu);
        expect([0, 2]).toContain(parts[0].split("```").length - 1);
      }),
      { seed: 3, numRuns: 400 },
    );
    expect((await json()).row_count).toBe(1);
  });
});

describe("the calendar", () => {
  it.each([
    ["Europe/Berlin", "2026-03-29", "2026-03-28T23:00Z", 23],
    ["Europe/Berlin", "2026-10-25", "2026-10-24T22:00Z", 25],
    ["America/Santiago", "2025-09-07", "2025-09-07T04:00Z", 23],
    ["Australia/Lord_Howe", "2026-04-05", "2026-04-04T13:00Z", 24.5],
    ["Asia/Kathmandu", "2026-01-01", "2025-12-31T18:15Z", 24],
    ["UTC", "2028-02", "2028-02-01T00:00Z", 29 * 24],
    ["UTC", "2026-12", "2026-12-01T00:00Z", 31 * 24],
  ])("in %s, %s starts at %s and has %d hours", (zone, word, start, hours) => {
    const { from, to } = parseWindow(word, NOW, zone);
    expect([from, (to - from) / 3600]).toEqual([time(start), hours]);
  });

  it.each([undefined, "America/New_York", "Africa/Casablanca", "Pacific/Apia"])(
    "dates times as Intl does in %s",
    (timeZone) => {
      const calendar = new Calendar(timeZone);
      const format = new Intl.DateTimeFormat("sv-SE", { timeZone });
      const times = upTo(3000).map((step) => time("2011-01-01") + step * 11_003);
      expect(times.map((at) => calendar.dateOf(at))).toEqual(
        times.map((at) => format.format(at * 1000)),
      );
    },
  );

  it("gives every row to one day, week and month across a clock change", async () => {
    const hours = upTo(24 * 10).map((hour) => line(time("2026-10-23T00:00+02:00") + hour * 3600));
    const now = time("2026-10-26T00:30+01:00");
    const { json } = setUp(hours.join(""), { now, timeZone: "Europe/Berlin" });
    const counts = async (args) =>
      (await json(args)).rows.map((row) => Object.values(row).slice(0, 2));
    expect(await counts("yesterday days")).toEqual([["2026-10-25", 25]]);
    expect(await counts("today days")).toEqual([["2026-10-26", 24]]);
    expect(await counts("weeks")).toEqual([
      ["2026-10-26", 167],
      ["2026-10-19", 73],
    ]);
    expect(await counts("months")).toEqual([
      ["2026-11", 23],
      ["2026-10", 217],
    ]);
  });
});

describe("numbers", () => {
  it.each([
    [0.25, 1, "0.2"],
    [0.125, 2, "0.12"],
    [12.5, 0, "12"],
    [37.5, 0, "38"],
    [0.35, 1, "0.3"],
    [0.75, 1, "0.8"],
    [-2.5, 0, "-2"],
  ])("rounds %d to %d decimals as %s", (value, digits, text) =>
    expect(toDecimals(value, digits)).toBe(text),
  );

  it.each([
    ["wait", 9.97, "10.0s"],
    ["wait", 42.9, "42s"],
    ["wait", 125, "2m05s"],
    ["wait", 3779, "1h02m"],
    ["duration", 59.96, "60.0s"],
    ["duration", 76.5, "1m16s"],
    ["duration", 7200, "120m00s"],
    ["bytes", 1_048_575, "1024.0 KB"],
    ["bytes", 511.5, "511 B"],
    ["thousands", 1_234_567, "1,234,567"],
    ["age", NOW + 5, "0s ago"],
  ])("shows the %s %d as %s", (name, value, text) => {
    expect(formats[name].text(value, NOW)).toBe(text);
  });

  it("finds a rank as sorting would", () => {
    const lists = fc.array(fc.integer({ min: 0, max: 20 }), {
      minLength: 1,
      maxLength: 60,
      size: "max",
    });
    fc.assert(
      fc.property(lists, fc.nat(), (list, pick) => {
        const rank = pick % list.length;
        expect(valueAtRank(Float64Array.from(list), rank)).toBe(
          list.toSorted((a, b) => a - b)[rank],
        );
      }),
      { seed: 4, numRuns: 500 },
    );
  });
});
