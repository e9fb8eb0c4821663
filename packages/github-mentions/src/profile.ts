import { basename, dirname, resolve } from "node:path";

/** The profile that a Hermes home belongs to. Hermes takes `--profile` for itself, wherever it stands. */
export function profileOf(home: string): string {
  const path = resolve(home);
  return basename(dirname(path)) === "profiles" ? basename(path) : "default";
}
