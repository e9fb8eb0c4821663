import { basename, dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { withUserInput } from "../../host-hermes/src/user-input.ts";
import { sortTyped } from "../src/batch.ts";
import { checkDraft } from "../src/check.ts";
import { NO_DRAFT, parseDraft } from "../src/draft.ts";
import { fileStem, renderNote } from "../src/note.ts";
import { activePresets } from "../src/presets.ts";
import { recognise } from "../src/trigger.ts";
import { readTurnText } from "../src/turn-text.ts";
import { DRAFT } from "./support.ts";

const presets = activePresets({});
const [ko, en] = presets;
const SEEDED = { seed: 4, numRuns: 300 };
const anyText = fc.string({ unit: "binary", maxLength: 400 });
const kinds = (text: string) =>
  (["spoken", "typed"] as const).filter((kind) => recognise(text, kind, presets));

describe("triggers", () => {
  it.each(["메모: 회의", "메모：회의", "메모 : 회의", "MEMO: x", "ｍｅｍｏ：x", "\u200b memo: x"])(
    "takes %j spoken or typed, in NFD too",
    (text) => {
      expect(kinds(text)).toEqual(["spoken", "typed"]);
      expect(kinds(text.normalize("NFD"))).toEqual(["spoken", "typed"]);
    },
  );

  it.each([
    ...["메모 회의", "메모, 회의", '"메모. 회의"', "…메모 회의", "Memo, call Sam"],
    ...["Memo by Oat Milk and Coffee", "Nemo, G1 wants the slides by noon.", "내 모. 나이 오던에"],
  ])("takes %j only when spoken", (text) => expect(kinds(text)).toEqual(["spoken"]));

  it.each([
    ...["메모리 부족", "메모장", "메모를 보여줘", "Memory is low", "Memos", "오늘 메모: x"],
    ...["Memo's gone", "memo2: x", "Nemo is a fish", "Nemo.", "내 모자 어디 있어", ""],
  ])("never takes %j", (text) => {
    expect([...kinds(text), ...kinds(text.normalize("NFD"))]).toEqual([]);
  });

  const trigger = fc.constantFrom("memo", "Memo", "MEMO", "메모", "메모".normalize("NFD"));
  const lead = fc.string({ unit: fc.constantFrom(...' \n"“‘«(….\u200b\ufeff'), maxLength: 40 });
  const letter = fc.constantFrom(..."asZé7리를장ж漢");

  it("takes any text after a trigger and a colon, and keeps it verbatim", () => {
    fc.assert(
      fc.property(lead, trigger, fc.constantFrom(":", "：", " :"), anyText, (...parts) => {
        const text = parts.join("");
        expect(recognise(text, "typed", presets)?.text).toBe(text);
        expect(recognise(text, "spoken", presets)?.text).toBe(text);
      }),
      SEEDED,
    );
  });

  it("takes no word that only starts or ends with a trigger", () => {
    fc.assert(
      fc.property(lead, trigger, letter, anyText, (before, word, extra, rest) => {
        expect(kinds(`${before}${word}${extra}${rest}`)).toEqual([]);
        expect(kinds(`${before}${extra}${word}:${rest}`)).toEqual([]);
      }),
      SEEDED,
    );
  });

  it("looks at the first 256 characters only", () => {
    expect(kinds(`${" ".repeat(250)}memo: x`)).toHaveLength(2);
    expect(kinds(`${" ".repeat(1_000_000)}memo: x`)).toEqual([]);
    expect(kinds(`${" ".repeat(252)}memory`)).toEqual([]);
  });
});

describe("joined texts", () => {
  it("loses and repeats no line", () => {
    const line = fc.oneof(
      fc.constantFrom("memo: a", "메모: b", "hello"),
      fc.stringMatching(/^[a-z]{1,9}$/),
    );
    fc.assert(
      fc.property(fc.array(line, { minLength: 1, maxLength: 12 }), fc.nat(12), (lines, first) => {
        const { memos, other } = sortTyped(lines.join("\n"), first, presets);
        const parts = [...memos.map(({ text }) => text), other].filter(Boolean);
        expect(parts.join("\n").split("\n").sort()).toEqual([...lines].sort());
      }),
      SEEDED,
    );
  });

  it("never splits one message, nor a long memo that Telegram cut in two", () => {
    expect(sortTyped("Statement\nMemo: rent", 2, presets).memos).toEqual([]);
    expect(sortTyped("memo: a\nmemo: b", undefined, presets).memos).toHaveLength(1);
    const long = `memo: ${"x".repeat(4090)}\nthe rest`;
    expect(sortTyped(long, 1, presets)).toMatchObject({ memos: [{ text: long }], other: "" });
  });
});

it.each([
  ['"Memo, he said "no" twice"', ['Memo, he said "no" twice'], ""],
  ['"Memo one"\n\n"Memo two"\n\nhello', ["Memo one", "Memo two"], "hello"],
  ['[Replying to your previous message: "a\nb"]\n\n[Ada] "Memo x"', ["Memo x"], ""],
  ['"Memo x"\n\n[Ada] caption', ["Memo x"], "caption"],
  ['"Memo x"\n[User sent audio: /a.ogg]', ["Memo x"], ""],
  ["[Ada] memo: x", [], "memo: x"],
])("reads the transcripts in %j", (message, clips, rest) => {
  expect(readTurnText(withUserInput({ user_message: message }))).toMatchObject({ clips, rest });
});

it("reads quoted transcripts from a host that gives only the message", () => {
  expect(readTurnText({ user_message: '"Memo one"\n\n"."\n\nsay "hi"' })).toMatchObject({
    clips: ["Memo one"],
    faults: ["silent"],
    typed: [{ text: 'say "hi"' }],
  });
});

describe("notes", () => {
  it("get a short plain file name from any title", () => {
    const hostile = fc.string({ unit: fc.constantFrom(..."./\\:\0\n ‥／．𝐀𠀀é"), maxLength: 300 });
    fc.assert(
      fc.property(fc.oneof(anyText, hostile), (title) => {
        const name = `${fileStem("2026-01-15 12:00", title)}-1000.md`;
        expect(name).toMatch(/^2026-01-15-1200-[\p{L}\p{N}][\p{L}\p{N}\p{M}-]*\.md$/u);
        expect(Buffer.byteLength(name)).toBeLessThanOrEqual(255);
        expect([dirname(join("/notes", name)), basename(name)]).toEqual(["/notes", name]);
      }),
      SEEDED,
    );
  });

  it("hold any text verbatim, whatever the model wrote", () => {
    fc.assert(
      fc.property(anyText, anyText, (text, noise) => {
        const draft = parseDraft(`# ${noise}\n## Summary\n- ${noise}`, en) ?? NO_DRAFT;
        expect(renderNote({ id: 1, time: "", text, draft, preset: en })).toContain(text);
      }),
      SEEDED,
    );
  });

  it("keep markup from acting", () => {
    const draft = parseDraft("# <script>\n## Actions\n- ![x](http://a)", en);
    const note = renderNote({ id: 1, time: "", text: "memo: ```\n<img>", draft, preset: en });
    expect(note).toContain("# \\<script>");
    expect(note).toContain("- !\\[x](http://a)");
    expect(note).toContain("````text\nmemo: ```\n<img>\n````");
  });
});

describe("the check", () => {
  const korean = (value: string) =>
    `## 정리\n- 주제： ${value}\n* **핵심**: 회의\n- 다음 단계:\n  - 준비\n## 할 일`;

  it.each([
    [en, DRAFT, "memo", []],
    [
      en,
      "## Summary\n- Topic: a\n- Key points:",
      "memo",
      ["missing sections: Actions", "missing items: Key points, Next step"],
    ],
    [en, "## Summary\n## Actions", "memo", ["empty section: Summary"]],
    [en, `${DRAFT} да 회의`, "memo 회의", ["characters foreign to the memo: а, д"]],
    [ko, korean("API 회의"), "메모 api 회의", []],
    [
      ko,
      korean("七六五四三二一 一 カ"),
      "메모",
      ["characters foreign to the memo: カ, 一, 七, 三, 二"],
    ],
    [ko, korean("API deploy"), "메모 API", ["words not in the memo: deploy"]],
  ])("finds the faults of draft %#", (preset, reply, source, faults) => {
    expect(checkDraft(parseDraft(reply, preset), source, preset)).toEqual(faults);
  });
});
