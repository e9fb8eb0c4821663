// Parses outgoing text as strictly as Telegram does, so that bad escaping fails in tests too.

export interface Entity {
  type: string;
  offset: number;
  length: number;
  url?: string;
}

export interface Rendered {
  text: string;
  entities: Entity[];
}

/** The text as a user sees it. Throws Telegram's "can't parse entities" on bad markup. */
export function renderMarkup(source: string, parseMode?: string): Rendered {
  const mode = parseMode?.toLowerCase();
  if (!mode) return { text: source, entities: [] };
  if (mode === "markdownv2") return renderMarkdown(source, true);
  if (mode === "markdown") return renderMarkdown(source, false);
  if (mode === "html") return renderHtml(source);
  throw new Error("unsupported parse_mode");
}

const unparsable = (reason: string) => new Error(`can't parse entities: ${reason}`);

const STYLES = { "||": "spoiler", __: "underline", _: "italic", "*": "bold", "~": "strikethrough" };
const RESERVED = "_*[]()~`>#+-=|{}.!";

function renderMarkdown(source: string, v2: boolean): Rendered {
  const entities: Entity[] = [];
  const open: { mark: string; offset: number }[] = [];
  const styles = v2 ? Object.entries(STYLES) : Object.entries({ _: "italic", "*": "bold" });
  let text = "";
  let at = 0;
  let quoted = false;

  const take = (pattern: RegExp) => {
    pattern.lastIndex = at;
    const found = pattern.exec(source);
    if (found) at = pattern.lastIndex;
    return found;
  };
  const plain = (raw: string) => (v2 ? raw.replace(/\\([\s -~])/g, "$1") : raw);
  const close = (type: string, offset: number, url?: string) => {
    entities.push({ type, offset, length: text.length - offset, ...(url ? { url } : {}) });
  };
  const code = (type: string, pattern: RegExp) => {
    const found = take(pattern);
    if (!found) throw unparsable(`Can't find end of ${type} entity at byte offset ${at}`);
    const offset = text.length;
    text += plain(found[1] ?? "");
    close(type, offset);
  };

  while (at < source.length) {
    if (at === 0 || source[at - 1] === "\n") quoted = v2 && take(/(\*\*)?>/y) !== null;
    // An expandable quote ends with the spoiler mark.
    if (quoted && open.at(-1)?.mark !== "||" && take(/\|\|(?=\n|$)/y)) continue;
    const escaped = take(v2 ? /\\([\s -~])/y : /\\([_*`[])/y);
    const character = source[at] ?? "";
    const style = styles.find(([mark]) => source.startsWith(mark, at));
    const innermost = open.at(-1);
    if (escaped) text += escaped[1];
    else if (source.startsWith("```", at)) {
      code("pre", v2 ? /```(?:[^\s`]*\n)?((?:\\[\s\S]|[^\\`])*)```/y : /```(?:\w*\n)?(.*?)```/sy);
    } else if (character === "`") code("code", v2 ? /`((?:\\[\s\S]|[^\\`])*)`/y : /`([^`]*)`/y);
    else if (style) {
      at += style[0].length;
      if (innermost?.mark === style[0]) {
        open.pop();
        close(style[1], innermost.offset);
      } else open.push({ mark: style[0], offset: text.length });
    } else if (take(/\[/y)) open.push({ mark: "[", offset: text.length });
    else if (innermost?.mark === "[" && take(/\]/y)) {
      open.pop();
      const url = take(/\(((?:\\.|[^\\)])*)\)/y)?.[1];
      if (url) close("text_link", innermost.offset, plain(url));
    } else if (v2 && character && RESERVED.includes(character)) {
      throw unparsable(
        `Character '${character}' is reserved and must be escaped with the preceding '\\'`,
      );
    } else {
      text += character;
      at += 1;
    }
  }
  if (open[0]) throw unparsable(`Can't find end of the entity opened by ${open[0].mark}`);
  return { text, entities };
}

const TAGS = new Map(
  Object.entries({
    bold: "b strong",
    italic: "i em",
    underline: "u ins",
    strikethrough: "s strike del",
    spoiler: "span tg-spoiler",
    text_link: "a",
    code: "code",
    pre: "pre",
    blockquote: "blockquote",
  }).flatMap(([type, tags]) => tags.split(" ").map((tag) => [tag, type] as const)),
);
const NAMED: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"' };

const decodeHtml = (raw: string) =>
  raw.replace(
    /&(?:(lt|gt|amp|quot)|#(\d+|x[\da-fA-F]+));/g,
    (_, name, number) => NAMED[name] ?? String.fromCodePoint(Number(`0${number}`)),
  );

function renderHtml(source: string): Rendered {
  const entities: Entity[] = [];
  const open: { tag: string; offset: number; url?: string }[] = [];
  let text = "";
  for (const [whole, slash, name, rest] of source.matchAll(/<(\/?)([\w-]*)([^<>]*)>|<|[^<]+/g)) {
    if (!whole.startsWith("<")) {
      text += decodeHtml(whole);
      continue;
    }
    const tag = name?.toLowerCase() ?? "";
    const type = TAGS.get(tag);
    if (!type) throw unparsable(`Unsupported start tag "${tag}"`);
    if (!slash) {
      const url = /href=["']([^"']*)/.exec(rest ?? "")?.[1];
      open.push({ tag, offset: text.length, ...(url ? { url: decodeHtml(url) } : {}) });
      continue;
    }
    const { tag: opened, ...start } = open.pop() ?? { tag: "", offset: 0 };
    if (opened !== tag) throw unparsable(`Unmatched end tag, expected "</${opened}>"`);
    entities.push({ type, ...start, length: text.length - start.offset });
  }
  if (open[0]) throw unparsable(`Can't find end tag corresponding to start tag "${open[0].tag}"`);
  return { text, entities };
}
