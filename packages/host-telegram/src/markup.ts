import { MESSAGE_LIMIT } from "@hermes/plugin-sdk/internal";
import { type MarkedToken, marked, type Token } from "marked";
import type { MessageEntity } from "node-telegram-bot-api";

// Longer text is sent as it is, so that parsing it cannot hold up other chats.
const LONGEST_MARKDOWN = 64_000;
const STYLES = { strong: "bold", em: "italic", del: "strikethrough", heading: "bold" } as const;

/** Text with its styles beside it. Telegram parses none of it, so nothing needs escaping. */
export interface Styled {
  text: string;
  entities: MessageEntity[];
}

class Writer implements Styled {
  text = "";
  readonly entities: MessageEntity[] = [];

  write(tokens: readonly Token[], indent = ""): void {
    for (const token of tokens as MarkedToken[]) {
      this.#token(token, indent);
    }
  }

  #styled(style: Omit<MessageEntity, "offset" | "length">, body: string | readonly Token[]): void {
    const offset = this.text.length;
    if (typeof body === "string") this.text += body;
    else this.write(body);
    const length = this.text.length - offset;
    if (length > 0) this.entities.push({ ...style, offset, length });
  }

  #newLine(): void {
    if (this.text !== "" && !this.text.endsWith("\n")) this.text += "\n";
  }

  #token(token: MarkedToken, indent: string): void {
    // Some blocks swallow the line breaks after them, and some leave them to a space token.
    const breaks = token.raw.slice(token.raw.trimEnd().length).replace(/[^\n]/g, "");
    switch (token.type) {
      case "strong":
      case "em":
      case "del":
      case "heading":
        this.#styled({ type: STYLES[token.type] }, token.tokens);
        break;
      case "codespan":
        this.#styled({ type: "code" }, token.text);
        break;
      case "code":
        this.#newLine();
        this.#styled({ type: "pre", language: token.lang?.split(" ")[0] || undefined }, token.text);
        break;
      case "table":
        this.#styled({ type: "pre" }, token.raw.trimEnd());
        break;
      case "blockquote":
        this.#styled({ type: "blockquote" }, token.tokens);
        break;
      case "link":
        if (token.raw.startsWith("[") && /^https?:\/\//i.test(token.href) && token.text.trim()) {
          this.#styled({ type: "text_link", url: token.href }, token.tokens);
        } else this.text += token.raw;
        break;
      case "list":
        for (const item of token.items) {
          this.#newLine();
          const marker = token.ordered ? item.raw.trimStart().split(/\s/, 1)[0] : "•";
          this.text += `${indent}${marker} `;
          this.write(item.tokens, `${indent}  `);
        }
        break;
      case "paragraph":
        this.write(token.tokens);
        break;
      case "text":
      case "escape":
        if ("tokens" in token && token.tokens) this.write(token.tokens);
        else this.text += token.text;
        return;
      default:
        this.text += token.raw;
        return;
    }
    this.text += breaks;
  }
}

/** Markdown as Telegram styles. What is not well-formed Markdown stays as it was written. */
export function render(markdown: string): Styled {
  const plain = { text: markdown, entities: [] };
  if (markdown.length > LONGEST_MARKDOWN) return plain;
  try {
    const writer = new Writer();
    writer.write(marked.lexer(markdown));
    return writer.text.trim() === "" ? plain : { text: writer.text, entities: writer.entities };
  } catch {
    return plain;
  }
}

/** The same words without styles. Links are spelt out, so that none is lost. */
export function unstyled({ text, entities }: Styled): Styled {
  const urls = entities.flatMap(({ url }) => url ?? []);
  return { text: [text, ...urls].join("\n"), entities: [] };
}

/** Where the message that begins at `start` ends: at a paragraph, line or word if one is near. */
function endOfPart(text: string, start: number): number {
  const limit = start + MESSAGE_LIMIT;
  if (text.length <= limit) return text.length;
  const window = text.slice(start, limit);
  for (const separator of ["\n\n", "\n", " "]) {
    const at = window.lastIndexOf(separator);
    if (at > MESSAGE_LIMIT / 2) return start + at + separator.length;
  }
  return /[\ud800-\udbff]$/.test(window) ? limit - 1 : limit;
}

/** Parts that each fit one message. A style that crosses a cut goes on in the next part. */
export function split({ text, entities }: Styled): Styled[] {
  const parts: Styled[] = [];
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = endOfPart(text, start);
    const words = text.slice(start, end).trimEnd();
    const within = entities.flatMap((entity) => {
      const offset = Math.max(entity.offset - start, 0);
      const length = Math.min(entity.offset + entity.length - start, words.length) - offset;
      return length > 0 ? [{ ...entity, offset, length }] : [];
    });
    if (words !== "") parts.push({ text: words, entities: within });
  }
  return parts;
}
