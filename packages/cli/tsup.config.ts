import { existsSync, readdirSync, readFileSync } from "node:fs";
import { packageBuild } from "../../tooling/tsup.ts";

/** A package that is no plugin says what it is with one of these keywords. */
const OTHER_KINDS = ["cli", "host", "library", "sdk"];

function isPlugin(name: string): boolean {
  const file = `../${name}/package.json`;
  if (!existsSync(file)) return false;
  const { keywords = [] } = JSON.parse(readFileSync(file, "utf8"));
  return !OTHER_KINDS.some((kind) => keywords.includes(kind));
}

export default packageBuild({
  entry: ["src/bin.ts", "src/inspector.ts", "src/recorder.ts", "src/tracer.ts"],
  env: { BUILT_WITH_PLUGINS: readdirSync("..").filter(isPlugin).sort().join() },
});
