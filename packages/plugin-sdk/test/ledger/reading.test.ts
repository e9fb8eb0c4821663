import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readLines } from "../../src/storage/rows/lines.ts";
import { line, NOW, setUp, upTo } from "./support.ts";

const clean = line(NOW, "é", 1) + line(NOW, "b\u2028", 2);
const utf16 = Buffer.from(`\ufeff${clean}`, "utf16le");

describe("a file as people save it", () => {
  it.each([
    ["CRLF", clean.replaceAll("\n", "\r\n")],
    ["CR", clean.replaceAll("\n", "\r")],
    ["a BOM", `\ufeff${clean}`],
    ["a BOM on every line", clean.replaceAll('{"ts', '\ufeff{"ts')],
    ["blank lines", `\n \n${clean}\n\n`],
    ["no final newline", clean.slice(0, -1)],
    ["unknown keys", clean.replaceAll('"model"', '"new":[1],"model"')],
    ["UTF-16 LE", utf16],
    ["UTF-16 BE", Buffer.from(utf16).swap16()],
  ])("is read and appended to with %s", async (_, content) => {
    const { json, record } = setUp(content);
    await record("c", 4);
    expect(await json()).toMatchObject({
      rows: [{ model: "b\u2028" }, { model: "c" }, { model: "é" }],
      total: { calls: 3, retries: 7 },
      warnings: [],
    });
  });
});

describe("a bad line", () => {
  it.each([
    ["torn", '{"ts":1781,"model":"a'],
    ["torn inside a character", Buffer.from(line(NOW, "é")).subarray(0, 46)],
    ["Latin-1", Buffer.from(line(NOW, "é").trim(), "latin1")],
    ["with a ts that is text", line("noon").trim()],
    ["with a ts in milliseconds", line(NOW * 1000).trim()],
    ["with a count that is text", line(NOW, "a", "3").trim()],
    ["with an infinite count", line(NOW).trim().replace(":0}", ":1e999}")],
    ["with a label that is a list", line(NOW, ["a"]).trim()],
    ["that is no object", "[1]"],
    ["holding two objects", "{},{}"],
    ["over the size limit", line(NOW, "x".repeat(70_000)).trim()],
  ])("%s costs that row alone", async (_, bad) => {
    const { host, json, record } = setUp(Buffer.concat([Buffer.from(clean), Buffer.from(bad)]));
    await record("c", 4);
    expect(await json()).toMatchObject({ total: { calls: 3, retries: 7 }, skipped: 1 });
    expect(await host.command("/calls")).toContain("Skipped 1 unreadable row.");
    expect(await host.command("/calls clear")).toBe("call-ledger: deleted 3 recorded call(s).");
  });
});

it.each([
  ["{\n", "is not one whole JSON object"],
  [line(NOW * 1000), "has a ts that is not in epoch seconds"],
  [line(NOW, null, "3"), "has the wrong type of value for retry_count"],
])("says what is wrong with %j", async (content, fault) => {
  const reply = await setUp(content).host.command("/calls");
  expect(reply).toContain(`The first one, in calls.jsonl, ${fault}`);
});

it("gives missing values their defaults, and keeps a missing ts apart from 0", async () => {
  const { json } = setUp(`{}\n{"ts":null,"model":null}\n${line(0)}`);
  expect((await json("all days")).rows).toEqual([
    { day: "1970-01-01", calls: 1, retries: 0 },
    { day: "unknown", calls: 2, retries: 0 },
  ]);
  expect((await json("all")).rows.map((row) => row.model)).toEqual(["unknown", "a"]);
  expect((await json("")).row_count).toBe(0);
});

it("changes nothing by reading", async () => {
  const { json, live } = setUp("junk\r\n");
  await json();
  expect(readFileSync(live, "utf8")).toBe("junk\r\n");
});

it("lets the event loop turn every 64 KB", async () => {
  let turns = 0;
  let timer = setImmediate(function tick() {
    turns++;
    timer = setImmediate(tick);
  });
  const rows = Buffer.from(line(NOW).repeat(20_000));
  await readLines([rows], () => undefined);
  clearImmediate(timer);
  expect(turns).toBeGreaterThanOrEqual(Math.floor(rows.length / 65_536));
});

it("finds every good line among any junk, wherever the chunks break", async () => {
  const scraps = ["{", "}", "[", "]", ",", '"', ":", "1", '{"n":', "\\", "é", "\0", " "];
  const junk = fc.oneof(
    fc.string({ unit: fc.constantFrom(...scraps) }).map((text) => Buffer.from(`${text}x`)),
    fc.uint8Array({ maxLength: 40 }).map((bytes) => Buffer.from([0x80, ...bytes])),
    fc.integer({ min: 1, max: 9 }).map((end) => Buffer.from('{"a":["b"]}'.slice(0, end))),
  );
  const parts = fc.array(fc.option(junk, { freq: 2 }), { maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(parts, fc.integer({ min: 2, max: 300 }), async (items, size) => {
      const lines = items.map((item, index) => item ?? Buffer.from(`{"good":${index},"s":"😀"}`));
      const bytes = Buffer.concat(lines.flatMap((each) => [each, Buffer.from("\n")]));
      const chunks = upTo(Math.ceil(bytes.length / size)).map((at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );
      const found = [];
      await readLines(chunks, (value) => value?.s === "😀" && found.push(value.good));
      expect(found).toEqual(upTo(items.length).filter((index) => items[index] === null));
    }),
    { seed: 2, numRuns: 200 },
  );
});
