import { errorMessage, isRecord } from "@hermes/plugin-sdk";
import { type Document, isScalar, parseDocument, type ScalarTag, type Tags, visit } from "yaml";

export interface ParsedYaml {
  text: string;
  document: Document.Parsed;
  value: Record<string, unknown>;
}

/** The text is not a YAML mapping, or cannot be edited as asked. The message says why. */
export class YamlFault extends Error {}

/** The library reads `.` and `e5` as numbers, where Python keeps them as text. Dates stay text. */
function pythonTags(tags: Tags): Tags {
  return (tags as ScalarTag[])
    .filter(({ tag }) => !tag.endsWith(":timestamp"))
    .map((tag) =>
      tag.tag.endsWith(":float") && tag.test && !tag.test.test(".inf")
        ? { ...tag, test: new RegExp(`^(?=[-+]?\\.?[0-9])${tag.test.source.slice(1)}`) }
        : tag,
    );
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
function refuseRepeatedKeys(document: Document.Parsed, text: string): void {
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) {
          const line = text.slice(0, key.range?.[0]).split("\n").length;
          throw new YamlFault(`Map keys must be unique at line ${line}`);
        }
        seen.add(key.value);
      }
    },
  });
}

/** What pasting leaves in a line, and the library's messages do not name. */
function slipIn(line = ""): string {
  if (line.startsWith("```")) return " (that line is a Markdown fence)";
  return /[^\S \t\r]/.test(line) ? " (that line has a no-break space)" : "";
}

/** Reads YAML 1.1 as Hermes does, keeping every node's place in `text`. */
export function parseYaml(text: string): ParsedYaml {
  if (/\r(?!\n)/.test(text)) throw new YamlFault("a line ends in a bare carriage return");
  const document = parseDocument(text, {
    version: "1.1",
    customTags: pythonTags,
    intAsBigInt: true,
    keepSourceTokens: true,
    uniqueKeys: false,
    logLevel: "error",
  });
  const [fault] = document.errors;
  if (fault) {
    // The library's later lines quote the file, which can hold keys.
    const [summary = ""] = fault.message.split("\n");
    const slip = slipIn(text.split("\n")[(fault.linePos?.[0].line ?? 0) - 1]);
    throw new YamlFault(
      fault.code === "MULTIPLE_DOCS"
        ? "it holds several documents"
        : summary.replace(/:$/, "") + slip,
    );
  }
  refuseRepeatedKeys(document, text);
  matchPython(document, text);
  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: 10_000 }) ?? {};
  } catch (error) {
    throw new YamlFault(errorMessage(error));
  }
  if (!isRecord(value)) throw new YamlFault("its top level is not a mapping of keys to values");
  return { text, document, value };
}
