import { type Store, type StoredRows, stateIn } from "@hermes/plugin-sdk/storage";
import { expect, it } from "vitest";
import * as z from "zod";

/** Makes an empty store, and returns a way to open it as often as processes would. */
export type EmptyStore = () => Promise<() => Store>;

const counter = { version: 1, schema: z.object({ n: z.number() }), initial: () => ({ n: 0 }) };
const line = (n: number, ts = 1000 + n, text = ""): string =>
  `${JSON.stringify({ ts, n, text })}\n`;
const upTo = (length: number, first = 0): number[] => Array.from({ length }, (_, n) => first + n);

async function numbersIn(rows: StoredRows, from = 0, to = Infinity): Promise<number[]> {
  const seen: number[] = [];
  await rows.read([{ from, to }], (row) => {
    const { ts, n } = row as { ts: number; n: number };
    if (ts >= from && ts < to) seen.push(n);
  });
  return seen;
}

/** What every store must do. Call it in a `describe`. */
export function storeContract(empty: EmptyStore): void {
  async function openTwice() {
    const open = await empty();
    return { one: open().forPlugin("a"), two: open().forPlugin("a"), other: open().forPlugin("b") };
  }

  it("shares a document's exact text, and keeps names and plugins apart", async () => {
    const { one, two, other } = await openTwice();
    const text = '{"b": "é😀\\u0000", "a": 1.0}\n';
    await one.document("x").update(async () => text);
    expect(await two.document("x").read()).toBe(text);
    expect(await two.document("y").read()).toBeUndefined();
    expect(await other.document("x").read()).toBeUndefined();
    expect(other.document("x").place).not.toBe(one.document("x").place);
  });

  it("keeps a document when a change throws, and deletes it when one returns nothing", async () => {
    const document = (await openTwice()).one.document("folder/x");
    await document.update(async () => "1");
    await expect(document.update(() => Promise.reject(new Error("no")))).rejects.toThrow("no");
    expect(await document.read()).toBe("1");
    await document.update(async () => undefined);
    expect(await document.read()).toBeUndefined();
  });

  it("loses no update, and runs each once and in order", async () => {
    const { one, two } = await openTwice();
    const seen = await Promise.all(
      [one, two].map((store) => {
        const state = stateIn(store.document("x"), counter);
        return Promise.all(upTo(10).map(() => state.update(async (now) => now.n++)));
      }),
    );
    const ascending = (list: number[]) => list.toSorted((a, b) => a - b);
    expect(ascending(seen.flat())).toEqual(upTo(20));
    expect(seen).toEqual(seen.map(ascending));
  });

  it("lets an update read, and change another document", async () => {
    const { one } = await openTwice();
    await one.document("x").update(async () => {
      await one.document("y").update(async () => "2");
      return JSON.stringify([await one.document("x").read(), await numbersIn(one.rows("r"))]);
    });
    expect([await one.document("x").read(), await one.document("y").read()]).toEqual([
      "[null,[]]",
      "2",
    ]);
  });

  it("gives a lease to one at a time", async () => {
    const { one, two, other } = await openTwice();
    const held = [await one.lease("x"), await two.lease("y"), await other.lease("x")];
    expect(held).not.toContain(undefined);
    expect([await one.lease("x"), await two.lease("x")]).toEqual([undefined, undefined]);
    for (const lease of held) await lease?.release();
    const next = await two.lease("x");
    expect(next).toBeDefined();
    await next?.release();
  });

  it("reads rows in the order of writing, whatever their times", async () => {
    const { one, two, other } = await openTwice();
    expect(await one.rows("r").append([line(0, 30), line(1, 10)])).toEqual({ stored: 2 });
    await two.rows("r").append([line(2, 20), line(2, 20)]);
    const rows = one.rows("r");
    expect(await numbersIn(rows)).toEqual([0, 1, 2, 2]);
    expect(await numbersIn(rows, 10, 30)).toEqual([1, 2, 2]);
    expect(await rows.findLast((row) => (row as { n: number }).n < 2)).toMatchObject({ n: 1 });
    expect(await rows.findLast(() => false)).toBeUndefined();
    expect([await numbersIn(one.rows("s")), await numbersIn(other.rows("r"))]).toEqual([[], []]);
  });

  it("owns up to the rows that it leaves out or trims", async () => {
    const rows = (await openTwice()).one.rows("r");
    for (const batch of upTo(16)) {
      await rows.append(upTo(1000, batch * 1000).map((n) => line(n, 1000 + n, "x".repeat(500))));
      await rows.trim(0);
    }
    const kept = await numbersIn(rows);
    const first = kept[0] ?? 0;
    expect(kept).toEqual(upTo(16_000 - first, first));
    expect(kept.length).toBeGreaterThanOrEqual(5000);
    let oldest = Infinity;
    const unread = await rows.read([{ from: 16_990 }], (row) => {
      oldest = Math.min(oldest, (row as { ts: number }).ts);
    });
    expect(Math.min(oldest, unread.oldest)).toBe(1000 + first);
    expect(unread).toMatchObject({ droppedUntil: first ? 999 + first : undefined, damaged: [] });
  });

  it("reports progress to the end, and stops when it is aborted", async () => {
    const rows = (await openTwice()).one.rows("r");
    await rows.append([line(0)]);
    const progress: number[] = [];
    await rows.read([{}], () => undefined, { onProgress: (fraction) => progress.push(fraction) });
    expect(progress.at(-1)).toBe(1);
    await expect(
      rows.read([{}], () => undefined, { signal: AbortSignal.abort() }),
    ).rejects.toThrow();
  });

  it("shows each row that it clears, and keeps each that it does not show", async () => {
    const { one, two } = await openTwice();
    await one.rows("r").append(upTo(5).map((n) => line(n)));
    await one.rows("s").append([line(9)]);
    const cleared: number[] = [];
    await Promise.all([
      one.rows("r").clear((row) => cleared.push((row as { n: number }).n)),
      two.rows("r").append([line(5)]),
    ]);
    expect(cleared.slice(0, 5)).toEqual(upTo(5));
    expect([...cleared, ...(await numbersIn(two.rows("r")))]).toEqual(upTo(6));
    expect(await numbersIn(two.rows("s"))).toEqual([9]);
  });
}
