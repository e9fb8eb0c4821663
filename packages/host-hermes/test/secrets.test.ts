import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import { it } from "./support/fixture.ts";

// Hermes' own module under multiplex_profiles: it refuses to answer outside a profile's scope.
const SECRET_SCOPE = `import json, os
def get_secret(name):
    return json.loads(os.environ["SCOPE"]).get(name)
def build_profile_secret_scope(home):
    return dict(line.split("=") for line in (home / ".env").read_text().split())
`;

const READER = `secrets: { TOKEN: { description: "For a test" } },
  commands: { token: { description: "", run: (_, ctx) => ctx.secrets.TOKEN ?? "none" } }`;

describe.concurrent("secrets when several profiles share a process", () => {
  it.for([
    { from: "the profile's scope", scope: { TOKEN: "scoped" }, saved: "TOKEN=own", gets: "scoped" },
    { from: "the profile's file before it has a scope", saved: "TOKEN=own", gets: "own" },
    { from: "nowhere if the scope has none", scope: {}, saved: "TOKEN=own", gets: "none" },
    { from: "nowhere if the file has none", saved: "OTHER=own", gets: "none" },
  ])("come from $from", async ({ scope, saved, gets }, { hermes, expect }) => {
    const modules = join(hermes.home, "modules");
    mkdirSync(join(modules, "agent"), { recursive: true });
    writeFileSync(join(modules, "agent", "secret_scope.py"), SECRET_SCOPE);
    writeFileSync(join(hermes.home, ".env"), saved);
    await hermes.add("reader", READER);
    const env = { PYTHONPATH: modules, TOKEN: "another profile's" };
    hermes.start({ env: scope ? { ...env, SCOPE: JSON.stringify(scope) } : env });
    expect(await hermes.command("token")).toBe(gets);
  });
});
