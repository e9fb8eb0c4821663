import { createRequire } from "node:module";
import type MarkdownItFactory from "markdown-it";
import type { MarkdownIt, Token } from "markdown-it";
import { withoutMailCopy } from "./mail-copy.ts";

/** GitHub's own limit for a comment. Longer text is cut there. */
const LONGEST_MARKDOWN = 65_536;
/** Stands for something that is not prose. It ends a word without joining its neighbours. */
const GAP = "\ufffc";
/** Stands for an `@` in code or a link, which a summary shows and a search must not find. */
const QUIET_AT = "\ufffb";
const NOT_PROSE = /^(a|blockquote|code|kbd|pre|q|samp|script|style|textarea|tt)$/;
/** In a sentence and never closed, these are words: "the <script> tag", "Box<A>". */
const MAY_BE_A_WORD = /^<(a>|(kbd|q|samp|script|style|textarea)\b)/i;
const HTML_PIECE =
  /<!--[\s\S]*?(?:-->|$)|<(\/?)([a-z][a-z0-9]*)(?=[\s/>])(?:"[^"]*"|'[^']*'|[^<>"'])*>/gi;
// After a slash it is part of a path, unless the slash only separates two mentions.
const ADDRESS = /(?<![\w\p{Script=Latin}@`-])(?:(?<!\/)|(?<=@[\w-]{1,39}\/))@([\w-]+)/gu;
const CONTINUES = /^(?:[\p{Script=Latin}@`]|[/.][\w-])/u;

let parser: MarkdownIt | undefined;

function configure(create: typeof MarkdownItFactory): MarkdownIt {
  // Without text_join, an escaped `\@` stays a token of its own.
  const created = create({ html: true, linkify: true }).disable("text_join");
  created.linkify.set({ fuzzyLink: true });
  return created;
}

/** Loads the parser in a way that bundlers follow. Without it, the first use loads it. */
export async function loadMarkdownParser(): Promise<void> {
  parser ??= configure((await import("markdown-it")).default);
}

function quieted(text: string): string {
  return text.replaceAll("@", QUIET_AT);
}

/** Markdown is not parsed in an HTML block, but a fence, quote or code span there still means one. */
function withQuietMarkdown(html: string): string {
  let fence: string | undefined;
  return html.replace(/^.+$/gm, (line) => {
    const mark = /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1];
    const isCode = fence !== undefined || mark !== undefined;
    if (fence === undefined) fence = mark;
    else if (mark?.startsWith(fence)) fence = undefined;
    return isCode || /^\s*>/.test(line) ? quieted(line) : line.replace(/`[^`]+`/g, quieted);
  });
}

/** Gathers the author's own words, block by block. */
class Prose {
  readonly blocks: string[] = [];
  #text = "";
  #quoteDepth = 0;
  #linkDepth = 0;
  readonly #openTags = new Map<string, number>();
  readonly #closedSomewhere: Set<string>;

  constructor(markdown: string) {
    this.#closedSomewhere = new Set(markdown.toLowerCase().match(/(?<=<\/)[a-z]+/g));
  }

  read(token: Token): void {
    const { type, content, nesting, children } = token;
    if (type === "inline" || type === "html_block") {
      if (type === "html_block") this.#readHtml(withQuietMarkdown(content));
      for (const child of children ?? []) this.read(child);
      this.blocks.push(this.#text);
      this.#text = "";
    } else if (type.startsWith("blockquote_")) this.#quoteDepth += nesting;
    else if (type === "html_inline") this.#readHtml(this.#isWord(content) ? GAP : content);
    else if (type === "text") this.#add(content);
    else if (type === "text_special") this.#add(quieted(content));
    else if (type.endsWith("break")) this.#add(" ");
    else if (type === "code_inline") this.#add(`${GAP}\`${quieted(content)}\`${GAP}`);
    else {
      if (type.startsWith("link_")) this.#linkDepth += nesting;
      this.#add(GAP);
    }
  }

  #isWord(tag: string): boolean {
    const name = /\w+/.exec(tag)?.[0].toLowerCase() ?? "";
    return MAY_BE_A_WORD.test(tag) && !this.#closedSomewhere.has(name);
  }

  #add(text: string): void {
    if (this.#quoteDepth > 0 || this.#openTags.size > 0) return;
    this.#text += this.#linkDepth > 0 ? quieted(text) : text;
  }

  #readHtml(html: string): void {
    let position = 0;
    for (const { 0: piece, 1: closes, 2: name = "", index } of html.matchAll(HTML_PIECE)) {
      this.#add(html.slice(position, index) + GAP);
      position = index + piece.length;
      const tag = name.toLowerCase();
      if (!NOT_PROSE.test(tag)) continue;
      const depth = (this.#openTags.get(tag) ?? 0) + (closes ? -1 : 1);
      if (depth > 0) this.#openTags.set(tag, depth);
      else this.#openTags.delete(tag);
    }
    this.#add(html.slice(position));
  }
}

/** The first paragraph that addresses `login`, without the mention. */
export function addressedParagraph(markdown: string, login: string): string | undefined {
  const wanted = login.replace(/^@/, "").toLowerCase();
  if (wanted === "" || !markdown.includes("@")) return undefined;
  parser ??= configure(createRequire(import.meta.url)("markdown-it"));
  const text = withoutMailCopy(markdown.slice(0, LONGEST_MARKDOWN));
  const prose = new Prose(text);
  for (const token of parser.parse(text, {})) prose.read(token);
  for (const block of prose.blocks) {
    for (const { 0: mention, 1: name, index } of block.matchAll(ADDRESS)) {
      const end = index + mention.length;
      if (name?.toLowerCase() !== wanted || CONTINUES.test(block.slice(end, end + 2))) continue;
      const rest = block.slice(end).replace(/^[,:]/, "");
      return (block.slice(0, index) + rest).replaceAll(GAP, "").replaceAll(QUIET_AT, "@").trim();
    }
  }
  return undefined;
}

/**
 * Whether the author's own prose addresses `@login`, in any case. Code, quotes, links, HTML
 * comments, addresses, teams (`@login/team`), longer names (`@login-two`) and a mail client's
 * copy of an earlier message do not.
 */
export function mentionsUser(markdown: string, login: string): boolean {
  return addressedParagraph(markdown, login) !== undefined;
}
