import { readFileSync } from "node:fs";
import { basename } from "node:path";
import type { Page } from "./pages.ts";

/** By package. Unlike the API report, no flag of `npm run docs` rewrites it. */
const RELEASED: Record<string, string[]> = JSON.parse(
  readFileSync(new URL("./released.json", import.meta.url), "utf8"),
);

const EXPORT = /^export (?:abstract )?(?:function|const|class|interface|type|enum) (\w+)/;
const OTHER_NAMES = [
  /^command \/\S+(?: --\w+)?/,
  /^(?:setting|secret|skill|worker|program|terminal command) [^\s:]+/,
  /^\S+ --?[\w-]+/,
  /^[\w-]+(?=: \d+ to )/,
];

/** The exports, commands, flags and settings that a page of the API report lists. */
export function promisedNames(page: string): string[] {
  let entryPoint = "";
  const names = page.split("\n").flatMap((line) => {
    if (line.startsWith("## ")) entryPoint = line.slice(3);
    if (entryPoint === "") return OTHER_NAMES.flatMap((name) => name.exec(line)?.[0] ?? []);
    const name = line.startsWith("export default") ? "default" : EXPORT.exec(line)?.[1];
    return name ? [`export ${name} from ${entryPoint}`] : [];
  });
  return [...new Set(names)];
}

/** One sentence for each released name that the pages lack. */
export function unkeptPromises(pages: Page[], released = RELEASED): string[] {
  return Object.entries(released).flatMap(([name, promised]) => {
    const page = pages.find(({ file }) => basename(file, ".md") === name);
    const present = promisedNames(page?.text ?? "");
    return promised
      .filter((each) => !present.includes(each))
      .map((each) => `${name} no longer has the released ${each}; keep it, marked as deprecated`);
  });
}
