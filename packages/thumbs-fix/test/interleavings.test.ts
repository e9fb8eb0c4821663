// Random interleavings of chat events, restarts, kills and outside edits, checked against a model
// that knows only what the user saw and approved.
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import fc from "fast-check";
import { expect, it, vi } from "vitest";
import thumbsFix from "../src/index.ts";
import { Chat, edit, readSkill, writeSkill } from "./support/chat.ts";
import { HermesSkills } from "./support/hermes-skills.ts";

const disk = vi.hoisted(() => ({ step: () => {} }));

// Every durable write is a step at which the process can die.
vi.mock("../../plugin-sdk/src/storage/atomic-write.ts", () => ({
  async writeFileAtomically(file: string, data: string) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, data);
    disk.step();
  },
}));

const RULES = 4;
const ANSWER_SECONDS = 900;

/** The skill in which rule `n` has the value `values[n]`. */
function render(values: string[], windows: boolean): string {
  const rules = values.map((value, rule) => `Rule ${rule} is <${value}>.`).join("\n");
  const text = `---\nname: plan\ndescription: Plans.\n---\n\n${rules}\nKeep C:\\temp.`;
  return windows ? `\ufeff${text.replaceAll("\n", "\r\n")}` : text;
}

type Change = { rule: number; from: string; to: string };

class World {
  readonly home = mkdtempSync(join(tmpdir(), "thumbs-fix-"));
  readonly skills = Object.assign(new HermesSkills(), { home: this.home });
  readonly chat: Chat;
  /** The model: the value of each rule, and what the user has been shown. */
  values = Array.from({ length: RULES }, (_, rule) => `start${rule}`);
  readonly replies: string[] = [];
  readonly diffs: (Change & { id: number; message: string })[] = [];
  readonly applied = new Map<number, Change>();
  /** Changes that the user has asked for, and that the host has staged or may yet be told of. */
  staged: (Change & { id: number; undo: boolean })[] = [];
  askedAt = -Infinity;
  kills = 0;
  #serial = 0;
  #seen = 0;
  readonly #windows: boolean;

  constructor(windows: boolean, staging: boolean) {
    this.#windows = windows;
    this.skills.staging = staging;
    this.skills.afterWrite = () => disk.step();
    this.chat = new Chat(this.#boot());
    writeSkill(this.host, this.text());
  }

  get host() {
    return this.chat.host;
  }

  text(change?: Change): string {
    return render(change ? this.values.with(change.rule, change.to) : this.values, this.#windows);
  }

  fresh(): string {
    return `value${++this.#serial}`;
  }

  repairs() {
    try {
      return JSON.parse(readFileSync(join(this.host.dataDir("thumbs-fix"), "repairs.json"), "utf8"))
        .data.repairs;
    } catch {
      return [];
    }
  }

  #boot(now?: number) {
    const model = async ({ input }) => {
      const rule = Number(/fix rule (\d)/.exec(input)?.[1]);
      const [old] = new RegExp(`(?<=Rule ${rule} is )<\\w+>`).exec(input) ?? [""];
      return JSON.stringify({ edits: [edit(old, `<${this.fresh()}>`)] });
    };
    const services = { skills: this.skills.service, model };
    return createFakeHost({ plugins: [thumbsFix], home: this.home, now, services });
  }

  /** Runs `action`. At its `killAt`-th write, the disk and the chat are left as a kill leaves them. */
  async run(action: () => Promise<unknown>, killAt = Infinity): Promise<boolean> {
    const frozen = `${this.home}-frozen`;
    let steps = 0;
    let atDeath: { sent: number; pending: [string, () => Promise<unknown>][] } | undefined;
    disk.step = () => {
      if (++steps !== killAt) return;
      cpSync(this.home, frozen, {
        recursive: true,
        filter: (path) => !/\.(lock|sending)$/.test(path),
      });
      atDeath = { sent: this.host.sent.length, pending: [...this.skills.pending] };
    };
    await action();
    disk.step = () => {};
    expect(this.host.problems).toEqual([]);
    if (atDeath) {
      const dead = this.host;
      await dead.close();
      rmSync(this.home, { recursive: true });
      renameSync(frozen, this.home);
      this.skills.pending.clear();
      for (const [id, write] of atDeath.pending) this.skills.pending.set(id, write);
      const next = this.#boot(dead.now);
      for (const last = Number(dead.nextMessageId()); Number(next.nextMessageId()) < last; );
      next.sent.push(...dead.sent.slice(0, atDeath.sent));
      this.chat.host = next;
      await next.dispatcher.idle();
      this.kills++;
    }
    for (const { text, message_id } of this.host.sent.slice(this.#seen)) {
      if (text.includes("What went wrong?")) this.askedAt = this.host.now;
      const diff = /Repair (\d+)[\s\S]*\n-Rule (\d) is <(\w+)>\.\n\+Rule \d is <(\w+)>/.exec(text);
      if (diff)
        this.diffs.push({
          id: Number(diff[1]),
          rule: Number(diff[2]),
          from: diff[3],
          to: diff[4],
          message: message_id,
        });
    }
    this.#seen = this.host.sent.length;
    return atDeath !== undefined;
  }

  /** The skill is as it was, or has exactly `change`. Returns whether it has. */
  settle(change: Change | undefined, id: number, undo: boolean): boolean {
    const possible = change && this.values[change.rule] === change.from ? change : undefined;
    const content = readSkill(this.host);
    expect([this.text(), this.text(possible)]).toContain(content);
    if (possible && this.skills.pending.size > this.staged.length)
      this.staged.push({ ...possible, id, undo });
    expect(this.skills.pending.size).toBe(this.staged.length);
    if (!possible || content === this.text()) return false;
    this.values[possible.rule] = possible.to;
    if (undo) this.applied.delete(id);
    else this.applied.set(id, possible);
    return true;
  }

  async undo(id: number, killAt?: number): Promise<void> {
    const fix = this.applied.get(id);
    const back = fix && { rule: fix.rule, from: fix.to, to: fix.from };
    const holds = fix !== undefined && this.values[fix.rule] === fix.to;
    const killed = await this.run(() => this.chat.feedback(`undo ${id}`), killAt);
    const undone = this.settle(back, id, true);
    if (holds && !killed && !this.skills.staging) expect(undone).toBe(true);
  }

  async close(): Promise<void> {
    await this.host.close();
    rmSync(this.home, { recursive: true });
  }
}

/** Counts from the newest, which is what a user mostly reacts to. */
const pick = <T>(list: readonly T[], back: number): T | undefined =>
  list.at(-1 - (back % (list.length || 1)));

type Move = { back: number; rule: number; killAt: number | undefined };

const MOVES: Record<string, (world: World, move: Move) => Promise<unknown>> = {
  async say(world, { rule, killAt }) {
    const { chat } = world;
    const text = `fix rule ${rule}`;
    const mayBeAnswer = world.host.now - world.askedAt < ANSWER_SECONDS;
    let taken = false;
    await world.run(async () => {
      taken = await chat.say(text);
    }, killAt);
    if (!taken) return world.run(async () => world.replies.push(await chat.turn(text, ["plan"])));
    expect(mayBeAnswer).toBe(true);
    world.askedAt = -Infinity;
  },
  thumbDown: (world, { back, killAt }) =>
    world.run(() => world.chat.react(pick(world.replies, back) ?? "1", "👎"), killAt),
  thumbOff: (world, { back, killAt }) =>
    world.run(() => world.chat.react(pick(world.replies, back) ?? "1"), killAt),
  async complain(world, move) {
    await MOVES.say(world, { ...move, killAt: undefined });
    await MOVES.thumbDown(world, { ...move, back: 0, killAt: undefined });
    await MOVES.say(world, move);
  },
  async thumbUp(world, { back, killAt }) {
    const diff = pick(world.diffs, back);
    await world.run(() => world.chat.react(diff?.message ?? "1", "👍"), killAt);
    world.settle(diff, diff?.id ?? 0, false);
  },
  async approve(world, { back, killAt }) {
    const id = pick(world.diffs, back)?.id ?? 1;
    const current = world.diffs.findLast((diff) => diff.id === id);
    await world.run(() => world.chat.feedback(`approve ${id}`), killAt);
    world.settle(current, id, false);
  },
  looseThumbUp(world, { back, rule }) {
    const { chat, diffs } = world;
    const others = chat.messages.filter(({ text }) => !text.includes("```diff"));
    if (rule === 0)
      return world.run(() => chat.react(pick(diffs, back)?.message ?? "1", "👍", "👎"));
    if (rule === 1)
      return world.run(() =>
        new Chat(world.host, { user_id: "7" }).feedback(`approve ${pick(diffs, back)?.id}`),
      );
    return world.run(() => chat.react(pick(others, back)?.message_id ?? "1", "👍"));
  },
  reject: (world, { back, killAt }) =>
    world.run(() => world.chat.react(pick(world.diffs, back)?.message ?? "1", "👎"), killAt),
  retry: (world, { killAt }) => world.run(() => world.chat.feedback("retry"), killAt),
  undo: (world, { back, killAt }) => world.undo(pick([...world.applied.keys()], back) ?? 1, killAt),
  async settleStaged(world, { rule }) {
    const write = world.staged.shift();
    const [id] = world.skills.pending.keys();
    if (!write) return;
    // Approving a stale write in the host is the host's business; this user discards it.
    if (rule === 0 || world.values[write.rule] !== write.from) world.skills.pending.delete(id);
    else await world.skills.approve(id);
    world.settle(write, write.id, write.undo);
    await world.run(() => world.chat.feedback());
  },
  async outsideEdit(world, { rule, back }) {
    const fix = pick([...world.applied.values()], back);
    if (fix && back % 2 === 0) world.values[fix.rule] = fix.from;
    else world.values[rule] = world.fresh();
    writeSkill(world.host, world.text());
    await world.run(() => world.host.emit("on_skill_lifecycle", { action: "edited" }));
    // A fix that was taken out by hand may count as undone from here on.
    for (const [id, each] of world.applied)
      if (world.values[each.rule] !== each.to) world.applied.delete(id);
  },
  wait: (world, { rule }) => world.run(() => world.host.advance(rule * 400)),
  restart: (world) => world.run(() => world.host.restart()),
};

const LIKELY = [
  "complain",
  "complain",
  "complain",
  "thumbUp",
  "thumbUp",
  "approve",
  "undo",
  "settleStaged",
];
const move = fc.record({
  name: fc.constantFrom(...Object.keys(MOVES), ...LIKELY),
  back: fc.oneof({ arbitrary: fc.constant(0), weight: 3 }, { arbitrary: fc.nat(4), weight: 1 }),
  rule: fc.nat(RULES - 1),
  killAt: fc.oneof(
    { arbitrary: fc.constant(undefined), weight: 3 },
    { arbitrary: fc.integer({ min: 1, max: 7 }), weight: 1 },
  ),
});

it("writes a skill only as approved, whatever the order of events", async () => {
  const totals = { applied: 0, kills: 0 };
  const moves = fc.array(move, { minLength: 25, maxLength: 40 });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom("unix", "windows", "staging"), moves, async (kind, steps) => {
      const world = new World(kind === "windows", kind === "staging");
      try {
        for (const step of steps) {
          await MOVES[step.name](world, step);
          expect(readSkill(world.host)).toBe(world.text());
          expect(world.skills.pending.size).toBe(world.staged.length);
          const thumbs = world
            .repairs()
            .flatMap(({ thumbs }) => thumbs.map(({ message_id }) => message_id));
          expect(thumbs).toEqual([...new Set(thumbs)]);
        }
        while (world.staged.length > 0)
          await MOVES.settleStaged(world, { back: 0, rule: 0, killAt: undefined });
        world.skills.staging = false;
        totals.applied += world.applied.size;
        totals.kills += world.kills;
        for (const id of [...world.applied.keys()].reverse()) await world.undo(id);
        await world.host.advance(ANSWER_SECONDS + 1);
        expect(await world.chat.say("hello")).toBe(false);
      } finally {
        await world.close();
      }
    }),
    { seed: Number(process.env.SEED ?? 3), numRuns: Number(process.env.RUNS ?? 20) },
  );
  expect(totals.applied).toBeGreaterThan(5);
  expect(totals.kills).toBeGreaterThan(20);
}, 600_000);

it.each([
  ["apply", false],
  ["apply", true],
  ["undo", false],
  ["undo", true],
])(
  "a kill at each step of %s (CRLF: %s) leaves the old or the new file, and undo works",
  async (what, windows) => {
    const outcomes = new Set<boolean>();
    for (let killAt = 1, killed = true; killed; killAt++) {
      const world = new World(windows, false);
      const plain = { back: 0, rule: 1, killAt: undefined };
      const original = world.text();
      await MOVES.complain(world, plain);
      await MOVES.thumbUp(world, { ...plain, killAt: what === "apply" ? killAt : undefined });
      if (what === "undo") await world.undo(1, killAt);
      killed = world.kills > 0;
      outcomes.add(readSkill(world.host) === original);
      if (what === "apply") await MOVES.approve(world, plain);
      expect(world.repairs()[0].state).toBe(world.applied.has(1) ? "applied" : "undone");
      await world.undo(1);
      expect(readSkill(world.host)).toBe(original);
      await world.close();
    }
    expect(outcomes.size).toBe(2);
  },
);
