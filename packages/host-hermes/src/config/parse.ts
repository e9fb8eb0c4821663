import { errorMessage, isRecord } from "@hermes/plugin-sdk";
import {
  Composer,
  type CST,
  type Document,
  isScalar,
  Lexer,
  Parser,
  parseDocument,
  type ScalarTag,
  type Tags,
  visit,
} from "yaml";

/** A key that one mapping has twice. Hermes 0.19 takes the later one; 0.22 refuses the file. */
export interface RepeatedKey {
  key: string;
  line: number;
}

export interface ParsedYaml {
  text: string;
  document: Document.Parsed;
  value: Record<string, unknown>;
  repeatedKeys: RepeatedKey[];
}

/** The text is not a YAML mapping, or cannot be edited as asked. The message says why. */
export class YamlFault extends Error {}

/** Python keeps `.`, `e5`, `09` and `08:30` as text, where the library would read numbers. */
const NUMBER_STARTS: Record<string, string> = {
  "tag:yaml.org,2002:float": "(?=[-+]?\\.?[0-9iInN])",
  "tag:yaml.org,2002:int": "(?![-+]?0(?:[0-7_]*[89:]|_+$))",
};

/** Dates stay text. */
function pythonTags(tags: Tags): Tags {
  return (tags as ScalarTag[])
    .filter(({ tag }) => !tag.endsWith(":timestamp"))
    .map((tag) => {
      const start = NUMBER_STARTS[tag.tag];
      return start && tag.test ? { ...tag, test: new RegExp(`^${start}${tag.test.source}`) } : tag;
    });
}

type OpenLexer = Pick<Lexer, "lex"> & { flowLevel: number; pos: number };

/**
 * Python ignores indentation inside brackets and quotes, which the standard does not. The library
 * has no option for that, so this answers "none" when its lexer asks how much a line needs there.
 */
function pythonLexer(text: string): OpenLexer {
  let needed = 0;
  return Object.defineProperty(new Lexer() as unknown as OpenLexer, "indentNext", {
    get(this: OpenLexer) {
      const opensQuote = /^[^\n]["']/.test(text.slice(this.pos - 1, this.pos + 1));
      return this.flowLevel > 0 || opensQuote ? 0 : needed;
    },
    set(indent: number) {
      needed = indent;
    },
  });
}

function documentsIn(text: string): Document.Parsed[] {
  const parser = new Parser();
  const lexer = pythonLexer(text);
  const tokens: CST.Token[] = [];
  for (const word of lexer.lex(text)) {
    // Python refuses such a tab even on a line that is otherwise blank.
    const startsLine = (text[parser.offset - 1] ?? "\n") === "\n";
    if (startsLine && /^\t[ \t]*$/.test(word) && lexer.flowLevel === 0) {
      throw new YamlFault(`line ${lineAt(text, parser.offset)} starts with a tab, not with spaces`);
    }
    tokens.push(...parser.next(word));
  }
  const composer = new Composer({
    version: "1.1",
    schema: "yaml-1.1",
    strict: false,
    customTags: pythonTags,
    intAsBigInt: true,
    keepSourceTokens: true,
    uniqueKeys: false,
    logLevel: "error",
  });
  return [...composer.compose([...tokens, ...parser.end()], true, text.length)];
}

function lineAt(text: string, offset = 0): number {
  return text.slice(0, offset).split("\n").length;
}

function matchPython(document: Document.Parsed, text: string): void {
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "bigint") {
        // A chat id can be too long for a number, and must keep its digits.
        node.value = Number.isSafeInteger(Number(node.value))
          ? Number(node.value)
          : `${node.value}`;
      }
      const isCutOff = node.range?.[1] === text.length && !/\n *$/.test(text);
      if (node.type?.startsWith("BLOCK") && isCutOff) {
        node.value = String(node.value).replace(/\n$/, "");
      }
    },
  });
}

/** The library's own check compares every key with every other. */
function repeatedKeysIn(document: Document.Parsed, text: string): RepeatedKey[] {
  const repeated: RepeatedKey[] = [];
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const key of items.map((pair) => pair.key).filter(isScalar)) {
        if (seen.has(key.value)) {
          repeated.push({ key: String(key.value), line: lineAt(text, key.range?.[0]) });
        }
        seen.add(key.value);
      }
    },
  });
  return repeated;
}

/** What pasting leaves in a line, and the library's messages do not name. */
function slipIn(line = ""): string {
  if (line.startsWith("```")) return " (that line is a Markdown fence)";
  return /[^\S \t\r]/.test(line) ? " (that line has a no-break space)" : "";
}

/** Reads YAML 1.1 as Hermes does, keeping every node's place in `text`. */
export function parseYaml(text: string): ParsedYaml {
  if (/\r(?!\n)/.test(text)) throw new YamlFault("a line ends in a bare carriage return");
  const [document, another] = documentsIn(text);
  if (!document || another) throw new YamlFault("it holds several documents");
  const unknownTag = document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  const [fault = unknownTag] = document.errors;
  if (fault) {
    // A bracket or quote that is left open runs on to the end. The standard's rule stops near it.
    const isAtEnd = fault.pos[0] >= text.trimEnd().length;
    const near = isAtEnd ? parseDocument(text, { uniqueKeys: false }).errors[0] : undefined;
    const [offset] = (near ?? fault).pos;
    const line = lineAt(text, offset);
    const column = offset - text.slice(0, offset).lastIndexOf("\n");
    const slip = slipIn(text.split("\n")[line - 1]);
    throw new YamlFault(`${fault.message} at line ${line}, column ${column}${slip}`);
  }
  matchPython(document, text);
  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: 10_000 }) ?? {};
  } catch (error) {
    throw new YamlFault(errorMessage(error));
  }
  if (!isRecord(value)) throw new YamlFault("its top level is not a mapping of keys to values");
  return { text, document, value, repeatedKeys: repeatedKeysIn(document, text) };
}
