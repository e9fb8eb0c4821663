import { describe, expect, it } from "vitest";
import { escapedLength } from "../../src/index.ts";
import { tableLines } from "../../src/ledger/index.ts";
import { line, NOW, setUp, upTo } from "./support.ts";

const rowsOf = (labels) => labels.map((label) => line(NOW, label, 1234)).join("");

describe("text", () => {
  it("pads by display width and keeps labels as text", async () => {
    const { host } = setUp(rowsOf(["日本語", "👨‍👩‍👧", "a\nb\u001b[2J"]));
    expect((await host.command("/calls")).split("\n")).toEqual([
      "Calls, last 24 hours:",
      "",
      "model          calls  retries",
      "a\\nb\\u001b[2J      1     1234",
      "日本語             1     1234",
      "👨‍👩‍👧                 1     1234",
      "total              3     3702",
    ]);
  });

  it.each([
    [34, ["model               calls  retries", "anthropic…nnet-4-5      1     1234"]],
    [24, ["model     calls  retries", "anth…4-5      1     1234"]],
    [
      20,
      [
        "model          calls",
        "anthro…et-4-5      1",
        "",
        "model        retries",
        "anthr…t-4-5     1234",
      ],
    ],
    [5, ["model  calls", "an…-5      1", "", "model  retries", "an…-5     1234"]],
  ])("shortens names, never headings or numbers, for %d columns", async (columns, lines) => {
    const { host } = setUp(rowsOf(["anthropic/claude-sonnet-4-5"]));
    expect((await host.command("/calls", { columns })).split("\n").slice(2)).toEqual(lines);
  });

  it("keeps dates whole, and the count beside a shortened name", async () => {
    const columns = [
      { name: "day", unit: "date", align: "left" },
      { name: "top", unit: "text", align: "right" },
    ];
    const row = [
      { value: "2026-06-10", text: "2026-06-10" },
      { value: "日本語のモデル", text: "日本語のモデル (1200)" },
    ];
    expect((await tableLines(columns, [row], 24))[1]).toBe("2026-06-10  日…ル (1200)");
  });

  it("lists every form in help", async () => {
    expect(await setUp().host.command("/calls help")).toMatchSnapshot();
  });
});

describe("chat", () => {
  it("is one message with the table fenced", async () => {
    const { parts } = await setUp(rowsOf(["a"])).host.dispatcher.command("/calls", {
      format: "chat",
    });
    expect(parts).toEqual([
      "Calls, last 24 hours:\n\n```\nmodel  calls  retries\na          1     1234\n```",
    ]);
  });

  it("splits a long table into messages that fit, each with the headings", async () => {
    const labels = upTo(450).map((index) => `\`\`\`\\ MEDIA:/tmp/${index}.png`);
    const { parts } = await setUp(rowsOf(labels)).host.dispatcher.command("/calls wide", {
      format: "chat",
    });
    for (const part of parts) {
      expect(escapedLength(part)).toBeLessThanOrEqual(4096);
      expect(part.match(/```/g)).toHaveLength(2);
      expect(part).toMatch(/^```\nmodel +calls {2}retries\n/m);
      expect(part).not.toContain("MEDIA:");
    }
    const lines = parts
      .join("\n")
      .replaceAll("\u200b", "")
      .match(/^.* 1234$/gm);
    expect([lines.length, new Set(lines.map((text) => text.length)).size]).toEqual([400, 1]);
    expect(parts.at(-1)).toMatch(/total +450 +555300\n```\n\nThese are the first 400 of 450 lines/);
  });
});

it("has a versioned JSON shape", async () => {
  expect(await setUp(rowsOf(["a", "b\u009b"])).json("7d")).toEqual({
    version: 1,
    ledger: "call-ledger",
    title: "Calls",
    view: "summary",
    group: "models",
    now: NOW,
    time_zone: "UTC",
    window: { label: "last 7 days", from: NOW - 7 * 86_400, to: null },
    row_count: 2,
    columns: [
      { name: "model", unit: "text" },
      { name: "calls", unit: "number" },
      { name: "retries", unit: "number" },
    ],
    rows: [
      { model: "a", calls: 1, retries: 1234 },
      { model: "b\u009b", calls: 1, retries: 1234 },
    ],
    total: { model: "total", calls: 2, retries: 2468 },
    footer: [],
    skipped: 0,
    warnings: [],
  });
});

it("never makes a CSV cell a formula, and logs its warnings", async () => {
  const { host } = setUp(`${rowsOf(["=1+1", " @a", "\t+1", "-2", 'a,"b"', "a;=1"])}junk\n`);
  const lines = (await host.command("/calls recent", { format: "csv" })).split("\n");
  const cells = ['"a;\'=1"', '"a,""b"""', "'-2", "\\t+1", "' @a", "'=1+1"];
  expect(lines).toEqual([
    "when,model,retries",
    ...cells.map((cell) => `2026-06-10T12:00:00.000Z,${cell},1234`),
  ]);
  expect(host.logs).toMatchObject([
    { level: "warn", message: expect.stringContaining("Skipped 1") },
  ]);
});

it("tells nothing happened from not recording", async () => {
  expect(await setUp().host.command("/calls")).toBe("Calls, last 24 hours: none recorded.");
  const { host } = setUp(undefined, { hooks: [] });
  host.dispatcher.countDropped("call-ledger", 2);
  expect((await host.command("/calls")).split("\n").slice(2)).toEqual([
    "Not recording: the fake host never fires api_request_error.",
    "Missed 2 events: the host dropped what it could not deliver in time.",
  ]);
});
