import { parse } from "dotenv";
import type { Variables } from "./variables.ts";

/**
 * Hides from dotenv what Hermes takes literally: the `#` of `a#b`, a colon, a backtick, and the
 * `\"` and `\\` with which Hermes itself writes a value.
 */
function percentEncoded(text: string): string {
  return text
    .replace(/[%:`]|(?<=[^\s"']|=[ \t]+)#/g, encodeURIComponent)
    .replace(/=[ \t]*"(?:\\.|[^"\\])*"/g, (quoted) =>
      quoted.replace(/\\(["\\])/g, (_, escaped) => encodeURIComponent(escaped)),
    );
}

/** The variables that Hermes runs with: those of a `.env` file's text, over `environment`. */
export function withDotEnv(text: string, environment: Variables): Variables {
  const variables = { ...environment };
  for (const [name, value] of Object.entries(parse(percentEncoded(text)))) {
    // Not dotenv-expand, which also takes the `$word` in a password for a variable.
    variables[name] = decodeURIComponent(value).replace(
      /\$\{([^}:]*)(?::-([^}]*))?\}/g,
      (_, used, fallback = "") => variables[used] ?? fallback,
    );
  }
  return variables;
}
