import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { builds, succeeded, useHermes } from "./support/index.ts";
import { run } from "./support/process.ts";

const BRIDGE = join(import.meta.dirname, "../../packages/host-hermes/python");
const PRINT = `import json, sys
from pathlib import Path
from bridge.configuration import env_file
print(json.dumps(env_file(Path(sys.argv[1]))))`;
const LINES = [
  "HOST=db",
  `JOINED=postgres://\${HOST}/main`,
  "COMMENTED=plain # mine",
  'QUOTED="a #b"',
  `LITERAL=pa\${ss}word`,
  `BORROWED=\${PASSWORD}`,
].join("\n");
const MEANT = {
  JOINED: "postgres://db/main",
  COMMENTED: "plain",
  QUOTED: "a #b",
  LITERAL: `pa\${ss}word`,
};

describe.each(builds)("a profile's .env, through the readers of Hermes $version", (build) => {
  const hermes = useHermes(build, { start: false });
  async function read(profile: string) {
    hermes.home.write(join(profile, ".env"), LINES);
    const env = { ...hermes.env, PASSWORD: "the first profile's" };
    const args = ["-B", "-c", PRINT, join(hermes.home.path, profile)];
    return JSON.parse(
      succeeded(await run(build.python, args, { env, cwd: BRIDGE }), ".env").stdout,
    );
  }

  it("has references filled in and comments left out", async () => {
    expect(await read(".")).toMatchObject({ ...MEANT, BORROWED: "the first profile's" });
  });

  it("takes nothing from the environment of another profile", async () => {
    expect(await read("profiles/work")).toMatchObject({ ...MEANT, BORROWED: `\${PASSWORD}` });
  });
});
