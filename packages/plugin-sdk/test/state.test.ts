import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { definePlugin } from "@hermes/plugin-sdk";
import { openState, tryLock, withLock } from "@hermes/plugin-sdk/storage";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { afterEach, beforeEach, expect, it } from "vitest";
import * as z from "zod";

const BUILT_SDK = new URL("../dist/index.js", import.meta.url).href;
const counter = {
  version: 2,
  schema: z.object({ count: z.number() }),
  initial: () => ({ count: 0 }),
};
let folder: string;
let file: string;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "state-"));
  file = join(folder, "state.json");
});
afterEach(() => rmSync(folder, { recursive: true }));

function child(code: string) {
  const script = `import * as sdk from "${BUILT_SDK}"; const file = process.argv[1]; ${code}`;
  return spawn(process.execPath, ["--input-type=module", "-e", script, file], {
    stdio: ["ignore", "pipe", "inherit"],
  });
}

it("loses no update among four processes", async () => {
  const code = `const store = sdk.openState(file, { version: 2, schema: { safeParse: (data) => ({ success: true, data }) }, initial: () => ({ count: 0 }) });
    await Promise.all(Array.from({ length: 40 }, () => store.update((state) => { state.count++; })));`;
  await Promise.all([1, 2, 3, 4].map(() => once(child(code), "exit")));
  expect(await openState(file, counter).read()).toEqual({ count: 160 });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readdirSync(folder)).toEqual(["state.json"]);
});

it.each([
  ['{"version":2,"da', "damaged_state"],
  ['{"version":2,"data":{"count":"x"}}', "damaged_state"],
  ["", "damaged_state"],
  ['{"version":3,"data":{}}', "newer_state"],
])("keeps and reports %s", async (text, code) => {
  writeFileSync(file, text);
  await expect(openState(file, counter).update((state) => state.count++)).rejects.toMatchObject({
    code,
    message: expect.stringContaining(file),
  });
  expect(readFileSync(file, "utf8")).toBe(text);
});

it("migrates an older format, with a BOM", async () => {
  writeFileSync(file, '\uFEFF{"version":1,"data":5}');
  const store = openState(file, { ...counter, migrate: (count) => ({ count }) });
  await store.update((state) => state.count++);
  expect(JSON.parse(readFileSync(file, "utf8"))).toEqual({ version: 2, data: { count: 6 } });
});

it("does not write a state that could not be read back", async () => {
  const spoil = (state) => Object.assign(state, { count: Number.NaN });
  await expect(openState(file, counter).update(spoil)).rejects.toThrow(/was not changed/);
  expect(readdirSync(folder)).toEqual([]);
});

it("names a live lock holder, and takes over at once from a killed one", async () => {
  const holder = child("sdk.tryLock(file); console.log('held'); setInterval(() => {}, 1000);");
  await once(holder.stdout, "data");
  await expect(withLock(file, () => 1, { timeoutMs: 0 })).rejects.toThrow(`process ${holder.pid}`);
  holder.kill("SIGKILL");
  await once(holder, "exit");
  expect(await withLock(file, () => "taken", { timeoutMs: 0 })).toBe("taken");
});

it("judges a claim from another machine by its heartbeat", async () => {
  const claim = join(file, "1-1-elsewhere-x");
  mkdirSync(file);
  writeFileSync(claim, "");
  expect(tryLock(file).held).toBe(false);
  utimesSync(claim, 1, 1);
  expect(await withLock(file, () => "taken", { timeoutMs: 0 })).toBe("taken");
});

it("removes nothing of a folder's own, though a name may look like a claim", async () => {
  const names = ["1-1-first-draft", "2026-10-15-notes", "empty", "sub"];
  writeFileSync(join(folder, "1-1-first-draft"), "words");
  for (const name of names.slice(1, 3)) writeFileSync(join(folder, name), "");
  mkdirSync(join(folder, "sub"));
  for (const name of names) utimesSync(join(folder, name), 1, 1);
  expect(await withLock(folder, () => tryLock(folder).held)).toBe(false);
  await withLock(join(folder, "sub"), () => undefined);
  expect(readdirSync(folder)).toEqual(names);
});

it("times out behind work in this process, and lets nobody jump the line", async () => {
  const order = [];
  let finish: () => void;
  const first = withLock(file, () => new Promise((resolve) => (finish = resolve)));
  const second = withLock(file, () => order.push("second"));
  const impatient = withLock(file, () => order.push("impatient"), { timeoutMs: 10 });
  await expect(impatient).rejects.toMatchObject({ code: "locked" });
  const last = withLock(file, () => order.push("last"), { timeoutMs: Infinity });
  finish();
  await Promise.all([first, second, last]);
  expect(order).toEqual(["second", "last"]);
});

it("fails a nested update, and goes on working", async () => {
  const store = openState(file, counter);
  const nested = store.update(() => openState(file, counter).update((state) => state.count++));
  await expect(nested).rejects.toThrow("is nested in another");
  expect(await store.update((state) => ++state.count)).toBe(1);
});

it("lets an update that another starts without awaiting it wait its turn", async () => {
  const store = openState(file, counter);
  let later: Promise<number>;
  await store.update((state) => {
    later = store.update((next) => (next.count *= 10));
    state.count++;
  });
  expect(await later).toBe(10);
});

it("lets background work wait for however long the update that started it takes", async () => {
  const start = (ctx) =>
    ctx.state.update(async (state) => {
      ctx.background(() => ctx.state.update((next) => (next.count *= 10)));
      await sleep(2200);
      state.count++;
    });
  const plugin = definePlugin({ name: "slow", description: "Slow", state: counter, start });
  const host = createFakeHost({ plugins: [plugin], home: folder });
  await host.dispatcher.idle();
  expect(await host.dispatcher.context("slow").state.read()).toEqual({ count: 10 });
  expect(host.problems).toEqual([]);
  await host.close();
});

it.each([(state) => ({ ...state, count: 1 }), async () => ({ count: 1 })])(
  "refuses a change that returns a new state (%#)",
  async (change) => {
    await expect(openState(file, counter).update(change)).rejects.toThrow("alter its argument");
  },
);

it.each([
  [(state) => ({ ...state }), { count: 0 }],
  [(state) => ({ ...state, isZero: true }), { count: 0, isZero: true }],
  [(state) => ({ count: state.count++ }), { count: 0 }],
  [() => ({ ok: true }), { ok: true }],
  [() => null, null],
])("hands back a result (%#)", async (change, result) => {
  expect(await openState(file, counter).update(change)).toEqual(result);
});
