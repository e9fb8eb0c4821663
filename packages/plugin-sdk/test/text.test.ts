import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  cutText,
  escapedLength,
  fencedBlocks,
  inlineText,
  packMessages,
  printableText,
} from "../src/index.ts";

const awkward = ["`", "```", "\\", "\n", "\r\n", "😀", "a", " ", "MEDIA:", "\u001b", "\ud83d", "."];
const awkwardText = fc.string({ unit: fc.constantFrom(...awkward), maxLength: 600, size: "max" });
const bodyOf = (block) => block.slice(block.indexOf("\n") + 1, -"\n```".length);

describe("fencedBlocks", () => {
  it("keeps every block whole and within the limit after Telegram's escaping", () => {
    fc.assert(
      fc.property(awkwardText, (text) => {
        for (const block of fencedBlocks(text, { limit: 200 })) {
          const body = bodyOf(block);
          expect(block.match(/```/g)).toHaveLength(2);
          expect(body).not.toMatch(/media:|\p{Cs}/iu);
          expect(escapedLength(block)).toBe(body.replace(/[\\`]/g, "\\$&").length + 8);
          expect(escapedLength(block)).toBeLessThanOrEqual(200);
        }
      }),
      { seed: 1 },
    );
  });

  it("loses nothing, and repeats the header", () => {
    const lines = Array.from({ length: 900 }, (_, index) => `row ${index}\t\\ 😀`);
    const blocks = fencedBlocks(lines.join("\n"), { header: "name" });
    expect(blocks.length).toBeGreaterThan(2);
    expect(blocks.every((block) => block.startsWith("```\nname\n"))).toBe(true);
    expect(blocks.flatMap((block) => bodyOf(block).split("\n").slice(1))).toEqual(lines);
    const long = "😀".repeat(5000);
    expect(fencedBlocks(long).map(bodyOf).join("")).toBe(long);
  });

  it.each([
    "MEDIA:/tmp/a.png",
    "media: ~/a.pdf",
    "[[as_document]]",
    "[[audio_as_voice]]",
    "![a](https://example.com/a.png)",
    '<img src="https://example.com/a">',
    "@everyone",
    "<!channel>",
  ])("disarms %s and leaves it readable", (text) => {
    for (const shown of [bodyOf(fencedBlocks(text)[0]), inlineText(text).slice(1, -1)]) {
      expect(shown).not.toContain(text);
      expect(shown.replaceAll("\u200b", "")).toBe(text);
    }
  });
});

it("makes text one inline code span", () => {
  expect(inlineText("**a**\n`b` \u202e\u0000 [c](d)")).toBe("`**a** 'b' [c](d)`");
  expect(inlineText("abcdef", 4)).toBe("`abc…`");
  expect(inlineText(" \n")).toBe("");
});

it("packs parts into as few messages as fit", () => {
  expect(packMessages(["a", "", "b"])).toEqual(["a\n\nb"]);
  expect(packMessages([".".repeat(1500), ".".repeat(1500)])).toHaveLength(2);
});

it("cuts by code point", () => {
  expect(cutText("😀😀😀", 2)).toBe("😀😀");
  expect(cutText("😀😀😀", 3, "…")).toBe("😀😀😀");
  expect(cutText("😀😀😀", 2, "…")).toBe("😀…");
  expect(cutText("abc", 0, "…")).toBe("");
});

it("spells out what a terminal would act on", () => {
  expect(printableText("a\n\u001b[31m\u2028\u202e👨‍👩‍👧")).toBe(
    "a\\n\\u001b[31m\\u2028\\u202e👨‍👩‍👧",
  );
});
