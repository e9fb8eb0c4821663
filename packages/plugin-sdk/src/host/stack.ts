import { readFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";

// Node's own source map support reads every library's maps as it starts. Here a map is read only
// once a failure passes through its file.

const FRAME = /^(\s+at (?:async )?(?:.*? \()?)(.+):(\d+):(\d+)(\)?)$/;
const MOST_CAUSES = 3;
const maps = new Map<string, SourceMap | undefined>();

function readMap(file: string): SourceMap | undefined {
  try {
    return new SourceMap(JSON.parse(readFileSync(`${file}.map`, "utf8")));
  } catch {
    return undefined;
  }
}

function inSource(frame: string): string {
  const [, before, place = "", line, column, after] = FRAME.exec(frame) ?? [];
  if (!place) return frame;
  const file = place.startsWith("file:///") ? fileURLToPath(place) : place;
  if (!maps.has(file)) maps.set(file, readMap(file));
  const found = maps.get(file)?.findEntry(Number(line) - 1, Number(column) - 1);
  if (!found || !("originalSource" in found) || !found.originalSource) return frame;
  const source = resolve(dirname(file), found.originalSource);
  return `${before}${source}:${found.originalLine + 1}:${found.originalColumn + 1}${after}`;
}

/** The stack of an error and of its causes, mapped to the source where a file has a `.map`. */
export function stackOf(error: unknown): string | undefined {
  const stacks: string[] = [];
  try {
    for (let at = error; at instanceof Error && stacks.length <= MOST_CAUSES; at = at.cause) {
      const lines = String(at.stack).split("\n");
      const ours = lines.filter((line) => !/^\s+at (?:async )?(?:.* \()?node:/.test(line));
      stacks.push(ours.map(inSource).join("\n"));
    }
  } catch {
    // Reporting a failure must not fail, whatever was thrown.
  }
  return stacks.join("\nCaused by ") || undefined;
}
