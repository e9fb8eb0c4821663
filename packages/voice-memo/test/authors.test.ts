import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Origin } from "@hermes/plugin-sdk";
import { describe, expect, it } from "vitest";
import { DRAFT, open } from "./support.ts";

const [ALICE, BOB, OWNER] = ["7", "8", "9"];
const inGroup = (user_id: string) => ({ platform: "telegram", chat_id: "-5", user_id });
const alone = (user_id: string) => ({ platform: "telegram", chat_id: user_id, user_id });

function shared() {
  const chat = open({ agent_turn: false }, { owners: [OWNER] });
  const { host } = chat;
  return {
    ...chat,
    memo(origin: Origin, text: string) {
      host.answerWith(DRAFT);
      const event = { text, message_type: "text", message_id: host.nextMessageId() };
      return host.decide("pre_gateway_dispatch", { event }, { origin });
    },
    ask: (origin: Origin, args: string) => host.command(`/memo ${args}`, { origin }),
    /** Puts in `count` finished memos of Alice's, each with a note. */
    fill(count: number) {
      mkdirSync(chat.folder, { recursive: true });
      const memos = Array.from({ length: count }, (_, index) => {
        const id = index + 1;
        const file = join(chat.folder, `note-${id}.md`);
        writeFileSync(file, `parcel number${id}.`);
        const note = { file, title: `Title ${id}`, digest: "" };
        const to = { platform: "telegram", chat_id: "-5" };
        const done = { status: "saved", told: true, note };
        return { id, at: 0, kind: "typed", preset: "en", to, author: ALICE, ...done };
      });
      const state = { version: 1, data: { last_id: count, memos } };
      writeFileSync(join(chat.data, "plugin-state.json"), JSON.stringify(state));
    },
  };
}

describe("a memo is its author's", () => {
  it.each([BOB, OWNER])("so user %s of the same group cannot reach it", async (other) => {
    const { memo, ask, names } = shared();
    await memo(inGroup(ALICE), "memo: a surprise");
    for (const origin of [inGroup(other), alone(other)]) {
      for (const verb of ["discard", "show", "retry"]) {
        expect(await ask(origin, `${verb} 1`)).toContain("no memo 1 here");
      }
      for (const verb of ["list", "show", "retry"]) {
        expect(await ask(origin, verb)).toContain("No memos yet");
      }
      expect(await ask(origin, "search surprise")).toContain("None of your memos");
    }
    expect(names()).toHaveLength(1);
    expect(await ask(inGroup(ALICE), "discard 1")).toContain("Deleted");
  });

  it("and a private one stays out of a group", async () => {
    const { memo, ask } = shared();
    await memo(alone(ALICE), "memo: a private gift");
    await memo(inGroup(ALICE), "memo: a shared gift");
    expect(await ask(inGroup(ALICE), "search gift")).not.toContain("private");
    expect(await ask(inGroup(ALICE), "show 1")).toContain("no memo 1 here");
    expect(await ask(alone(ALICE), "search gift")).toMatch(/shared gift.*private gift/s);
  });

  it("while those stored by 0.1.0 stay usable in their chat", async () => {
    const { ask, data } = shared();
    mkdirSync(data, { recursive: true });
    const fixture = join(import.meta.dirname, "fixtures/state-0.1.0.json");
    copyFileSync(fixture, join(data, "plugin-state.json"));
    expect(await ask(inGroup(ALICE), "retry 1")).toMatch(/Saved memo 1.*book the hall/s);
    expect(await ask(inGroup(BOB), "discard 1")).toContain("only an owner");
    expect(await ask(inGroup(OWNER), "discard 1")).toContain("Deleted");
    expect(await ask(alone(ALICE), "discard 2")).toContain("Discarded memo 2");
  });
});

describe("finding a memo", () => {
  it.each([
    ["meet at the Café on Hauptstraße", "hauptstrasse CAFE"],
    ["내일 회의를 준비", "회의".normalize("NFD")],
    ["明天去北京开会", "北京"],
    ["Позвонить Ёлкину", "елкин"],
    ["ประชุมพรุ่งนี้", "พรุ่งนี้"],
    ["اِجْتِمَاع غدا", "اجتماع"],
    ["learn c++ (soon)", "c++ (soon"],
  ])("finds %j by %j", async (text, query) => {
    const { memo, ask } = shared();
    await memo(alone(ALICE), `memo: ${text}`);
    await memo(alone(ALICE), "memo: something else");
    expect(await ask(alone(ALICE), `search ${query}`)).toBe(
      `1  2026-01-15-1200-call-sam-about-rent.md\n  memo: ${text}`,
    );
  });

  it("reaches notes older than the 500 listed, for their author only", async () => {
    const { memo, ask, fill, folder } = shared();
    fill(502);
    writeFileSync(join(folder, "stray.md"), "a stray parcel");
    await memo(inGroup(ALICE), "memo: one more");
    expect(await ask(inGroup(ALICE), "show 1")).toContain("no memo 1 here");
    expect(await ask(inGroup(ALICE), "search number1.")).toContain("note-1.md");
    expect(await ask(inGroup(ALICE), "search parcel")).toContain("The newest 20 of 502");
    expect(await ask(alone(OWNER), "search parcel")).toBe("-  stray.md\n  a stray parcel");
    expect(await ask(inGroup(OWNER), "search parcel")).toContain("None of your memos");
  });

  it("gives the agent the caller's own notes, and a job or a stranger none", async () => {
    const { memo, host, fill, folder } = shared();
    fill(7);
    await memo(alone(BOB), "memo: a parcel for Alice");
    await memo({}, "memo: a parcel from the terminal");
    writeFileSync(join(folder, "note-7.md"), `${"filler ".repeat(900)}\nthe parcel is late`);
    const search = (origin: Origin) => host.tool("search_memos", { words: "PARCEL" }, { origin });
    const { matches, newest } = JSON.parse(await search(alone(ALICE)));
    expect([matches, newest.map(({ number }) => number)]).toEqual([7, [7, 6, 5, 4, 3]]);
    expect([newest[0].text.length, newest[0].match]).toEqual([3000, "the parcel is late"]);
    expect(newest[1]).toEqual({ number: 6, text: "parcel number6." });
    expect(JSON.parse(await search(alone(BOB))).newest).toMatchObject([{ number: 8 }]);
    for (const origin of [inGroup(BOB), alone(OWNER), { platform: "api", user_id: "6" }]) {
      expect(JSON.parse(await search(origin)).matches).toBe(0);
    }
    expect(await search({ platform: "cron", job_id: "1" })).toContain("no known user");
    expect(JSON.parse(await search({ platform: "cli" })).matches).toBe(9);
  });

  it("lists 20 a page", async () => {
    const { ask, fill } = shared();
    fill(45);
    const page = (args: string) => ask(inGroup(ALICE), args);
    expect(await page("list")).toMatch(
      /^45 .*\n26 [^\n]*\n\nPage 1 of 3. Older: `\/memo list 2`$/s,
    );
    expect((await page("list 3")).match(/^\d+/gm)).toEqual(["5", "4", "3", "2", "1"]);
    expect(await page("list 4")).toContain("the last is `/memo list 3`");
  });
});
