import { isRecord } from "@hermes/plugin-sdk";

export type Variables = Record<string, string | undefined>;

// python-dotenv's grammar. Node's parser and the dotenv package cut `a#b` at the `#`, and keep the
// backslashes in `"a\"b"`, which is how Hermes itself writes a value.
const GAP = /[^\S\n]*/.source;
const KEY = /(?:export[^\S\n]+)?(?:'(?<quotedKey>[^']+)'|(?<key>[^=#\s]+))/.source;
const VALUE = /'(?<single>(?:\\'|[^'])*)'|"(?<double>(?:\\"|[^"])*)"|(?<bare>[^\s'"].*|)/.source;
const ASSIGNMENT = new RegExp(
  `^${GAP}${KEY}${GAP}=${GAP}(?:${VALUE})${GAP}(?:#.*|(?<stray>.*))`,
  "gm",
);
const ESCAPES: Variables = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** The variables that Hermes runs with: those of a `.env` file's text, over `environment`. */
export function withDotEnv(text: string, environment: Variables): Variables {
  const variables = { ...environment };
  for (const { groups = {} } of text.replace(/\r\n?/g, "\n").matchAll(ASSIGNMENT)) {
    const { key, quotedKey = "", single, double, bare = "", stray } = groups;
    if (stray) continue;
    const value =
      single?.replace(/\\([\\'])/g, "$1") ??
      double?.replace(/\\([\\'"abfnrtv])/g, (_, letter) => ESCAPES[letter] ?? letter) ??
      bare.replace(/\s#.*/, "").trimEnd();
    variables[key ?? quotedKey] = value.replace(
      /\$\{([^}:]*)(?::-([^}]*))?\}/g,
      (_, name, fallback = "") => variables[name] ?? fallback,
    );
  }
  return variables;
}

/**
 * Fills in `${NAME}` and `${env:NAME}` in every text of a parsed `config.yaml`, as Hermes does.
 * One that is not set stays as written, and `onUnset` hears its name.
 */
export function expandVariables<T>(
  value: T,
  variables: Variables,
  onUnset?: (name: string) => void,
): T {
  const expand = (inner: unknown): unknown => {
    if (Array.isArray(inner)) return inner.map(expand);
    if (isRecord(inner)) {
      return Object.fromEntries(Object.entries(inner).map(([key, item]) => [key, expand(item)]));
    }
    if (typeof inner !== "string") return inner;
    return inner.replace(/\$\{ *(?:env: *)?([\w.-]+) *\}/g, (written, name) => {
      if (variables[name] === undefined) onUnset?.(name);
      return variables[name] ?? written;
    });
  };
  return expand(value) as T;
}
