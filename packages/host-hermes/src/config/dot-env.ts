import { parse } from "dotenv";
import type { Variables } from "./variables.ts";

const QUOTED_ENTRY = /^[^\n=#]*=[ \t]*(["'])(?:\\.|(?!\1)[^\\])*\1/gm;
const CONTROLS: Variables = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

const hide = (character: string): string =>
  `%${character.charCodeAt(0).toString(16).padStart(2, "0")}`;

/** Hides what dotenv reads unlike Hermes: the `#` of `a#b`, a colon, a backtick, and escapes. */
function percentEncoded(text: string): string {
  return text.replace(/[%:`]|(?<=\S|=[ \t]+)#/g, hide).replace(QUOTED_ENTRY, (entry, quote) => {
    const escapes = quote === '"' ? /\\([\\'"abfnrtv])/g : /\\([\\'])/g;
    return entry.replace(escapes, (_, escaped) => hide(CONTROLS[escaped] ?? escaped));
  });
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

/** A name, then a well quoted value, or else any quote that opens one. */
const ENTRY =
  /^[ \t]*(?:export[ \t]+)?([^\s=#]+)[ \t]*=[ \t]*(?:(["'])(?:\\.|(?!\2)[^\\])*\2[ \t]*(?:#.*)?$|(["']))?/gm;

/** Hermes has two readers of `.env`. Neither can be trusted to take these as they were meant. */
export function dotEnvProblems(text: string): { message: string; fix: string }[] {
  return Array.from(text.matchAll(ENTRY)).flatMap(([, name = "", , strayQuote]) => {
    if (/^["']/.test(name)) {
      return { message: `the name ${name} in .env is in quotes`, fix: "remove them" };
    }
    const fix = "put the whole value in one pair of quotes";
    return strayQuote ? { message: `${name} in .env does not end with its quote`, fix } : [];
  });
}
