import { fencedBlocks } from "@hermes/plugin-sdk";
import fc from "fast-check";
import { expect, it } from "vitest";
import { render, split } from "../src/markup.ts";

const styles = (markdown) => {
  const { text, entities } = render(markdown);
  return entities.map(({ type, offset, length }) => `${type}:${text.substr(offset, length)}`);
};

it("turns Markdown into styles", () => {
  const markdown =
    "# Title\n\n😀 **bold** and `a_b`\n\n- one\n  - two\n3. three\n\n```diff\n-\ta\n```\nEnd";
  expect(render(markdown).text).toBe(
    "Title\n\n😀 bold and a_b\n\n• one\n  • two\n3. three\n\n-\ta\nEnd",
  );
  expect(styles(markdown)).toEqual(["bold:Title", "bold:bold", "code:a_b", "pre:-\ta"]);
});

it.each([
  "**unclosed and _this [too",
  "<b>tags</b> & a < b &amp; <script>",
  "snake_case_name, 2 * 3 * 4, C:\\Users\\me",
  "[run](javascript:alert(1)) ![picture](https://example.com/a.png)",
  "one\ntwo\n\nthree",
  "[label]: https://example.com",
  "```\n```",
])("leaves %j as it was written", (text) => {
  expect(render(text)).toEqual({ text, entities: [] });
});

it("shows a fenced diff exactly", () => {
  const diff = "--- a/x\n+++ b/x\n-**old** \\n\n+\t<new> `x`\n \n # kept";
  expect(render(fencedBlocks(diff, { language: "diff" })[0]).text).toBe(diff);
});

it("loses no word of any text, and every part and style fits", () => {
  const marks = [
    "*",
    "**",
    "_",
    "`",
    "```\n",
    "\n",
    "\n\n",
    "- ",
    "> ",
    "# ",
    "[",
    "]",
    "|",
    " ",
    "😀",
  ];
  const piece = fc.constantFrom(...marks, " word ", "é".repeat(1500), "😀".repeat(1100));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30, size: "max" }), (pieces) => {
      const markdown = pieces.join("");
      const parts = split(render(markdown));
      const words = (text) => text.replace(/[^a-zé😀]/gu, "");
      expect(words(parts.map(({ text }) => text).join(""))).toBe(words(markdown));
      for (const { text, entities } of parts) {
        expect(text.length).toBeLessThanOrEqual(4096);
        expect(text).not.toMatch(/\p{Surrogate}/u);
        for (const { offset, length } of entities)
          expect(offset + length).toBeLessThanOrEqual(text.length);
      }
    }),
    { seed: 7, numRuns: 150 },
  );
});
