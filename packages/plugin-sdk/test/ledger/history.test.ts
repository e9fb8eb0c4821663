import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
} from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { line, NOW, setUp, upTo } from "./support.ts";

const modeOf = (path) => statSync(path).mode & 0o777;
const segment = (first, rows, ts = 100) =>
  upTo(rows, first)
    .map((index) => line(ts, "a", index))
    .join("");

it("rotates past 2 MB into compressed segments, and keeps every row in order", async () => {
  const { host, history, live, numbers, recordMany, json } = setUp();
  await recordMany(0, 13_000);
  const names = readdirSync(history);
  expect(names).toHaveLength(2);
  const [, rows, least, greatest] = /^calls\.000001\.(\d+)\.(\d+)-(\d+)\.jsonl\.gz$/.exec(names[0]);
  const first = gunzipSync(readFileSync(join(history, names[0])))
    .toString()
    .trim()
    .split("\n");
  expect([first.length, JSON.parse(first[0]).ts, JSON.parse(first.at(-1)).ts]).toEqual(
    [rows, least, greatest].map(Number),
  );
  expect([live, join(history, names[0])].map(modeOf)).toEqual([0o600, 0o600]);
  const progress = [];
  const onProgress = (fraction) => progress.push(fraction);
  expect(await numbers({ label: "all" }, { onProgress })).toEqual(upTo(13_000));
  expect(progress).toEqual(progress.toSorted((a, b) => a - b));
  expect([progress[0] < 0.5, progress.at(-1)]).toEqual([true, 1]);
  expect((await json("session")).row_count).toBe(13_000);
  expect(host.problems).toEqual([]);
});

it("keeps the mode of an existing file", async () => {
  const { history, live, recordMany } = setUp("");
  chmodSync(live, 0o644);
  await recordMany(0, 7000);
  expect([live, join(history, readdirSync(history)[0])].map(modeOf)).toEqual([0o644, 0o644]);
});

it("holds history to history_mb, and says when a window reaches past it", async () => {
  const settings = { "call-ledger": { history_mb: 0 } };
  const { host, history, numbers, recordMany, json } = setUp(undefined, { settings });
  await recordMany(0, 19_000);
  const kept = await numbers();
  expect(kept.length).toBeGreaterThanOrEqual(5000);
  expect(kept).toEqual(upTo(kept.length, 19_000 - kept.length));
  expect(readdirSync(history).map((name) => name.split(".").at(-1))).toEqual(["dropped", "gz"]);
  expect(await host.command("/calls all")).toContain(
    "reaches past what was kept: rows up to 2026-05-30",
  );
  expect((await json("session")).warnings).toMatchObject([{ code: "history_dropped" }]);
  expect((await json("1d")).warnings).toEqual([]);
  await host.emit("api_request_error", { session_id: "new" });
  expect((await json("session")).warnings).toEqual([]);
});

it("does not open segments outside the window, and names a damaged one inside it", async () => {
  const { history, put, json } = setUp(line(NOW));
  const path = join(history, "calls.000001.9.100-100.jsonl.gz");
  put(path, gzipSync(segment(0, 9)));
  truncateSync(path, 20);
  expect(await json("")).toMatchObject({ row_count: 1, warnings: [] });
  expect(await json("all")).toMatchObject({
    row_count: 1,
    warnings: expect.arrayContaining([{ code: "damaged", message: expect.stringContaining(path) }]),
  });
});

it.each([
  ["after the rename", { "calls.000001.jsonl": segment(0, 3) }],
  ["while compressing", { "calls.000001.jsonl": segment(0, 3), "calls.tmp": "half" }],
  [
    "before the original was removed",
    {
      "calls.000001.jsonl": segment(0, 3),
      "calls.000001.3.100-100.jsonl.gz": gzipSync(segment(0, 3)),
    },
  ],
  [
    "while dropping old segments",
    {
      "calls.000001.2.50-50.jsonl.gz": gzipSync(segment(90, 2, 50)),
      "calls.000001.50.dropped": "",
      "calls.000002.3.100-100.jsonl.gz": gzipSync(segment(0, 3)),
    },
  ],
])("loses and doubles nothing after a kill %s, and tidies up", async (_, files) => {
  const { history, put, numbers, record } = setUp();
  for (const [name, bytes] of Object.entries(files)) put(join(history, name), bytes);
  expect(await numbers()).toEqual([0, 1, 2]);
  await record("a", 3);
  expect(await numbers()).toEqual([0, 1, 2, 3]);
  expect(readdirSync(history).filter((name) => !name.endsWith(".dropped"))).toEqual([
    expect.stringMatching(/\.3\.100-100\.jsonl\.gz$/),
  ]);
});

it("gives each report an unbroken run of rows while rotation and compression go on", async () => {
  const { numbers, recordMany } = setUp();
  let isWriting = true;
  const writing = recordMany(0, 13_000).then(() => {
    isWriting = false;
  });
  const read = async () => {
    do {
      const seen = await numbers();
      expect(seen.findIndex((value, index) => value !== index)).toBe(-1);
    } while (isWriting);
  };
  await Promise.all([writing, read(), read()]);
});

it("follows a segment that is compressed in the middle of a report", async () => {
  const { history, put, numbers } = setUp();
  put(join(history, "calls.000001.jsonl"), segment(0, 3));
  put(join(history, "calls.000002.jsonl"), segment(3, 2));
  const onProgress = () => {
    if (!existsSync(join(history, "calls.000002.jsonl"))) return;
    put(join(history, "next"), gzipSync(segment(3, 2)));
    renameSync(join(history, "next"), join(history, "calls.000002.2.100-100.jsonl.gz"));
    rmSync(join(history, "calls.000002.jsonl"));
  };
  expect(await numbers({ label: "all" }, { onProgress })).toEqual(upTo(5));
});

it("clears history too, but only when clear stands alone", async () => {
  const { host, folder, history, put, json } = setUp(line(NOW));
  put(join(history, "calls.000002.3.100-100.jsonl.gz"), gzipSync(segment(0, 3)));
  put(join(history, "calls.000001.50.dropped"), "");
  put(join(history, "notes.txt"), "mine");
  put(join(folder, ".calls-x1.tmp"), line(NOW));
  for (const args of ["1h clear", "clear all", "clear day", "clear now", "clear --tz UTC"]) {
    expect((await host.dispatcher.command(`/calls ${args}`)).status).toBe("usage");
  }
  await host.command("/calls help clear");
  expect((await json()).row_count).toBe(4);
  expect(await host.command("/calls CLEAR")).toBe("call-ledger: deleted 4 recorded call(s).");
  expect(readdirSync(folder, { recursive: true }).sort()).toEqual([
    "history",
    join("history", "notes.txt"),
  ]);
  expect(await host.command("/calls all")).toBe("Calls, all recorded: none recorded.");
});

it("clears the rows behind a linked live file, and goes on writing there", async () => {
  const { host, folder, live, put, record } = setUp();
  const target = join(folder, "synced", "calls.jsonl");
  put(target, line(NOW, "old"));
  symlinkSync(target, live);
  expect(await host.command("/calls clear")).toContain("deleted 1 ");
  expect(readFileSync(target, "utf8")).toBe("");
  await record("new");
  expect(JSON.parse(readFileSync(target, "utf8")).model).toBe("new");
});
