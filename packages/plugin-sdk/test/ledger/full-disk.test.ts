import { existsSync, readFileSync } from "node:fs";
import { afterEach, expect, it, vi } from "vitest";
import { readNotices } from "../../src/host/index.ts";
import { tryLock } from "../../src/index.ts";
import { line, NOW, setUp, upTo } from "./support.ts";

const disk = vi.hoisted(() => ({ freeBytes: Number.POSITIVE_INFINITY, takesFolders: true }));

vi.mock("node:fs", async (original) => {
  const fs = await original();
  const full = () => Object.assign(new Error("no space"), { code: "ENOSPC" });
  return {
    ...fs,
    writeSync(descriptor, bytes, offset) {
      const length = Math.min(disk.freeBytes, bytes.length - offset);
      if (length === 0) throw full();
      disk.freeBytes -= length;
      return fs.writeSync(descriptor, bytes, offset, length);
    },
    mkdirSync(...args) {
      if (!disk.takesFolders) throw full();
      return fs.mkdirSync(...args);
    },
  };
});

const freeUp = () =>
  Object.assign(disk, { freeBytes: Number.POSITIVE_INFINITY, takesFolders: true });
afterEach(() => void freeUp());

it("writes each row once, at whichever byte the disk fills up", async () => {
  const { host, numbers, json } = setUp(line(NOW).trim());
  let next = 1;
  for (const freeBytes of upTo(135)) {
    disk.freeBytes = freeBytes;
    for (const retry_count of [next++, next++])
      host.dispatcher.emit("api_request_error", { retry_count });
    await host.dispatcher.idle();
    freeUp();
    await host.advance(10);
  }
  expect(host.problems.length).toBeGreaterThan(100);
  expect(await numbers()).toEqual(upTo(next));
  expect((await json()).warnings).toEqual([]);
});

it("says what could not be written and why, and writes it on stopping", async () => {
  const { host, live, record } = setUp(line(NOW));
  disk.freeBytes = 10;
  await record();
  const reply = await host.command("/calls");
  expect(reply).toMatch(/1 row could not be written yet: cannot write .*the disk is full/);
  expect(readFileSync(live, "utf8")).toBe(line(NOW));
  expect(await host.command("/calls", { format: "chat" })).toContain(`\`${live}:\``);
  freeUp();
  await host.restart();
  expect(readFileSync(live, "utf8").split("\n")).toHaveLength(3);
});

it("bounds what waits for the disk, and counts the rest", async () => {
  const { recordMany, json } = setUp();
  disk.freeBytes = 0;
  await recordMany(0, 25_000);
  freeUp();
  const { row_count, warnings } = await json();
  const lost = (25_000 - row_count).toLocaleString("en-US");
  expect(warnings).toEqual([
    { code: "unwritten", message: expect.stringMatching(`^Lost ${lost} rows: .*disk is full`) },
  ]);
});

it("tells an owner once of rows that wait and of rows that are lost", async () => {
  const { host, recordMany } = setUp(undefined, { owners: ["1"] });
  disk.freeBytes = 0;
  await recordMany(0, 25_000);
  await host.advance(30);
  const told = host.sent.map(({ text }) => text).join("\n");
  expect(told.match(/Rows are waiting.*disk is full/g)).toHaveLength(1);
  expect(told.match(/Rows were lost/g)).toHaveLength(1);
  freeUp();
  await host.advance(30);
  const standing = await readNotices(host.home, "call-ledger", host.now);
  expect(standing.map(({ key }) => key)).not.toContain("rows-unwritten");
});

it("can clear a full disk", async () => {
  const { host, live } = setUp(line(NOW));
  disk.takesFolders = false;
  expect(await host.command("/calls clear")).toContain("deleted 1 ");
  expect(existsSync(live)).toBe(false);
});

it("answers while another writer holds the lock, and catches up afterwards", async () => {
  const { host, folder, json } = setUp(line(NOW));
  const lock = tryLock(`${folder}/.calls.lock`);
  host.dispatcher.emit("api_request_error", {});
  const { parts } = await host.dispatcher.command("/calls");
  lock.release();
  expect(parts[0]).toContain("1 row could not be written yet: another process is holding the file");
  expect(await json()).toMatchObject({ row_count: 2, warnings: [] });
});
