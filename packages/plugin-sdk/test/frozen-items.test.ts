import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openState } from "@hermes/plugin-sdk/storage";
import fc from "fast-check";
import { afterEach, beforeEach, expect, it } from "vitest";
import * as z from "zod";

const schema = z.object({
  note: z.object({ text: z.string() }).optional(),
  items: z.array(z.object({ id: z.number(), tags: z.array(z.string()) })),
  names: z.array(z.object({ name: z.string() })),
  numbers: z.array(z.number()),
});
const whole = { version: 1, schema, initial: () => ({ items: [], names: [], numbers: [] }) };
const sharing = { ...whole, frozenItems: true };

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "frozen-items-"));
});
afterEach(() => rmSync(folder, { recursive: true }));

const CHANGES = {
  add: (state, id, text) => state.items.splice(id, 0, { id, tags: [text] }),
  replace: (state, id, text) => {
    state.items = state.items.map((each) => (each.id === id ? { ...each, tags: [text] } : each));
  },
  remove: (state, id) => state.items.splice(id, 1),
  reverse: (state) => state.items.reverse(),
  repeat: (state) => state.items.push(...state.items.slice(0, 1)),
  number: (state, id) => state.numbers.push(id),
  note: (state, _id, text) => {
    if (state.note) state.note.text = text;
    else state.note = { text };
  },
  clearNote: (state) => Object.assign(state, { note: undefined }),
  spoil: (state) => state.items.push({ id: Number.NaN, tags: [] }),
  leaveAHole: (state) => state.items.length++,
  misfile: (state) => state.names.push(...state.items.slice(0, 1)),
};

it("stores and refuses the same as a state that is copied whole, with two writers", async () => {
  const step = fc.tuple(
    fc.constantFrom(...Object.values(CHANGES)),
    fc.nat(3),
    fc.string({ unit: "binary", maxLength: 4 }),
    fc.nat(1),
  );
  let run = 0;
  const agrees = fc.asyncProperty(fc.array(step, { minLength: 6 }), async (steps) => {
    const model = openState(join(folder, `model-${++run}.json`), whole);
    const writers = [0, 1].map(() => openState(join(folder, `${run}.json`), sharing));
    for (const [change, id, text, writer] of steps) {
      const outcome = (store) =>
        store.update((state) => void change(state, id, text)).catch(({ code }) => code);
      expect(await outcome(writers[writer])).toBe(await outcome(model));
      const expected = await model.read();
      expect(await writers[writer].read()).toEqual(expected);
      expect(await openState(join(folder, `${run}.json`), whole).read()).toEqual(expected);
    }
  });
  await fc.assert(agrees, { seed: 1, numRuns: 25 });
});

it("checks only new items, and writes nothing when nothing changed", async () => {
  const file = join(folder, "state.json");
  const seen = [];
  const safeParse = (data) => {
    seen.push(data.items.map(({ id }) => id));
    return schema.safeParse(data);
  };
  const store = openState(file, { ...sharing, schema: { safeParse } });
  for (const id of [1, 2, 3]) await store.update(({ items }) => items.push({ id, tags: [] }));
  const { ino } = statSync(file);
  await store.update(() => undefined);
  expect([seen, statSync(file).ino]).toEqual([[[1], [2], [3]], ino]);
});

it("throws when a stored item is altered in place, and keeps the file", async () => {
  const file = join(folder, "state.json");
  const store = openState(file, sharing);
  await store.update(({ items }) => items.push({ id: 1, tags: [] }));
  const before = readFileSync(file, "utf8");
  await expect(store.update(({ items }) => items[0].tags.push("x"))).rejects.toThrow(TypeError);
  expect(readFileSync(file, "utf8")).toBe(before);
});
