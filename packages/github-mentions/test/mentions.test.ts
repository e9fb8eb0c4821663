import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { mentionsUser } from "../src/index.ts";
import { addressedParagraph } from "../src/mentions.ts";
import { clip, detectLanguage } from "../src/text.ts";

describe("mentionsUser", () => {
  it.each([
    "@bot",
    "@BoT, please",
    "thanks @bot.",
    "(@bot) @bot's turn",
    "cc @alice/@bot",
    "**@bot** look",
    "_@bot_ look",
    "# @bot",
    "- [ ] @bot do it",
    "| a |\n|---|\n| @bot |",
    "> quoted\n\n@bot and mine",
    "```\ncode\n```\r\n@bot after",
    "`code` @bot",
    "a lone ` tick @bot",
    "<details>\n<summary>@bot look</summary>\n</details>",
    "<blockquote>q</blockquote>\n\n@bot",
    "line<br>@bot",
    "请@bot看一下",
    "@bot-two and @bot",
    "The <script setup> block is never run. @bot fix it",
    "Drop the inline <style> tag.\n\n@bot",
    "Make Queue<Q> and Box<A> generic, @bot",
    "**@bot**please",
    "<details>\n```\nlog\n```\n@bot look\n</details>",
    "<div>\n> quoted\n@bot look\n</div>",
  ])("is true for %j", (text) => expect(mentionsUser(text, "bot")).toBe(true));

  it.each([
    "",
    "bot",
    "`@bot`",
    "``a ` @bot``",
    "```\n@bot\n```",
    "~~~js\n@bot",
    "    @bot",
    "- item\n\n  ```\n  @bot\n  ```",
    "> @bot",
    "> said\n@bot lazily",
    "- > @bot",
    "[@bot](https://example.com)",
    "[a](https://example.com/@bot)",
    "![@bot](a.png)",
    '[a]: https://example.com "@bot"',
    "https://example.com/@bot",
    "www.example.com/@bot",
    "me@bot.com",
    "me@bot",
    "@bot.com",
    "@bot-two",
    "@bot_x",
    "@bots",
    "@botä",
    "@bot/team",
    "@@bot",
    "\\@bot",
    "&#64;bot",
    "<!-- @bot -->",
    "a <!-- @bot --> b",
    "<!--\n\n@bot\n\n-->",
    "<code>@bot</code>",
    "<pre>\n@bot\n</pre>",
    "<blockquote>\n\n@bot\n\n</blockquote>",
    '<a href="x">@bot</a>',
    '<img alt="@bot">',
    '<div title="a > @bot">x</div>',
    "a <q>@bot</q> b",
    'see <a href="x">@bot',
    "@**bot**",
    "packages/@bot",
    "<p>https://example.com/@bot</p>",
    "<details><summary>Log</summary>\n```\n@bot deploy\n```\n</details>",
    "<details>\n~~~\n@bot deploy",
    "<details>\nrun `ask @bot now`\n</details>",
    "<details>\n> @bot deploy\n</details>",
  ])("is false for %j", (text) => expect(mentionsUser(text, "bot")).toBe(false));

  it("takes a managed user's login, with or without the @", () => {
    expect(mentionsUser("hi @Bot_Corp", "@bot_corp")).toBe(true);
    expect(mentionsUser("hi @", "")).toBe(false);
  });

  it("finds nothing in any text once it is quoted or fenced", () => {
    const pieces = fc.constantFrom(
      "@bot",
      " ",
      "\n",
      "`",
      "<b>",
      "</blockquote>",
      "- ",
      "[",
      "](x)",
      "*",
    );
    fc.assert(
      fc.property(fc.array(pieces), (parts) => {
        const text = parts.join("");
        expect(mentionsUser(text.replace(/^/gm, "> "), "bot")).toBe(false);
        expect(mentionsUser(`~~~\n${text}\n~~~`, "bot")).toBe(false);
      }),
      { seed: 5, numRuns: 300 },
    );
  });

  it.each(["[", "> ", "<!--", "<a ", '<a "', "*a", "`", "@"])("survives 65,000 of %j", (piece) => {
    expect(mentionsUser(`@bot\n\n${piece.repeat(65_000)}`, "bot")).toBe(true);
  });

  it.each(["`a``", "\n```a", "a/", "\n "])("survives an HTML block full of %j", (piece) => {
    expect(mentionsUser(`<div>@bot ${piece.repeat(30_000)}`, "bot")).toBe(true);
  });
});

describe("a request's summary", () => {
  it("is the mention's paragraph without the mention", () => {
    expect(addressedParagraph("Hello.\n\n@bot, fix `a.ts`\nplease", "bot")).toBe(
      "fix `a.ts` please",
    );
  });

  it("keeps file names, links and code", () => {
    const rest = "fix main.py and `@types/node`, see https://example.com/a and the guide";
    const text = `@bot ${rest.replace("the guide", "[the **guide**](https://example.com)")}`;
    expect(addressedParagraph(text, "bot")).toBe(rest);
  });

  it("is cut at a word, and never inside a character", () => {
    expect(clip("one two three", 10)).toBe("one two…");
    expect(clip("😀".repeat(9), 4)).toBe("😀😀😀…");
  });

  it("has a language", () => {
    expect(detectLanguage("Kannst du bitte den Test reparieren?")).toBe("de");
    expect(detectLanguage("Can you fix the die cast test?")).toBe("en");
  });
});
