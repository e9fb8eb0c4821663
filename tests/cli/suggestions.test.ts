import { join } from "node:path";
import { beforeAll, expect, it, vi } from "vitest";
import { succeeded } from "../hosts/support/process.ts";
import { useFolders } from "./support.ts";

vi.setConfig({ testTimeout: 300_000, hookTimeout: 300_000 });

const folder = useFolders();
const home = folder({ "profiles/work/plugins/theirs/__init__.py": "", active_profile: "work" });
const work = join(home.path, "profiles", "work");
const inWork = async (args: string[], env = {}): Promise<string> => {
  const { stdout, stderr } = await home.cli(["--profile", "work", ...args], { env });
  return stdout + stderr;
};

beforeAll(async () => {
  succeeded(await home.cli(["--profile", "work", "add", "--yes", "stop-ledger"]), "add");
  home.write("profiles/work/config.yaml", "");
  const plugins = {
    "stop-ledger": {
      last_fired: {},
      errors: 0,
      dropped: 0,
      unconfirmed: 0,
      set_aside: "its code did not load; run hermes-plugins update stop-ledger",
    },
  };
  const status = { version: 1, role: "gateway", updated_at: 1, node: {}, plugins };
  home.write("profiles/work/node-plugins/status/gateway.json", JSON.stringify(status));
});

it.each([
  [["doctor"], "hermes plugins enable stop-ledger"],
  [["remove", "theirs"], "hermes plugins remove theirs"],
  [["update", "theirs"], "hermes plugins update theirs"],
  [["record", "--yes", "pre_command"], "hermes gateway restart"],
  [["export", "stop-ledger", folder().path], "hermes plugins install"],
  [
    ["--plugin", "github-mentions", "github-mentions", "status"],
    "hermes github-mentions configure",
  ],
])("names the home in what %j suggests", async (args, command) => {
  expect(await inWork(args)).toContain(`HERMES_HOME='${work}' ${command}`);
});

it("names the home in a fix that Hermes recorded", async () => {
  expect(await inWork(["doctor"])).toContain(`hermes-plugins --home '${work}' update stop-ledger`);
});

it("names the profile of Hermes' own home, the default one too while another is active", async () => {
  const env = { HERMES_HOME: home.path };
  expect(await inWork(["doctor"], env)).toContain("fix: hermes -p work plugins enable");
  home.write("plugins/theirs/__init__.py", "");
  const { stderr } = await home.cli(["remove", "theirs"], { env });
  expect(stderr).toContain("use: hermes -p default plugins remove theirs");
});

it("suggests npx to whoever used it", async () => {
  expect(await inWork(["doctor", "other"], { npm_lifecycle_event: "npx" })).toContain(
    `see npx hermes-plugins --home '${work}' list`,
  );
});
