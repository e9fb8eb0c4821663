// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Hermes spells a variable so
import { beforeAll, expect, it, vi } from "vitest";
import { succeeded } from "../hosts/support/process.ts";
import { useFolders } from "./support.ts";

vi.setConfig({ testTimeout: 300_000, hookTimeout: 300_000 });

const home = useFolders()();
const ENABLED = "# mine\r\nplugins:\r\n  enabled: [usage-ledger, stop-ledger] # both\r\n";
const config = (...words: string[]) => home.cli(["config", "usage-ledger", ...words]);

beforeAll(async () => {
  succeeded(await home.cli(["add", "--yes", "usage-ledger", "stop-ledger"]), "add");
});

it("sets, lists, reads and unsets a setting, and leaves the rest of the file", async () => {
  home.write("config.yaml", ENABLED);
  succeeded(await config("daily_budget", "$5"), "set");
  expect(home.read("config.yaml")).toBe(
    `${ENABLED}  entries:\r\n    usage-ledger:\r\n      settings:\r\n        daily_budget: 5\r\n`,
  );
  expect((await config()).stdout).toMatch(
    /daily_budget: 5 +\(default: 0\).*history_mb: 50 +\(default\)\n +Megabytes/s,
  );
  expect((await config("daily_budget")).stdout).toBe("5\n");
  succeeded(await config("daily_budget", "--unset"), "unset");
  expect(home.read("config.yaml")).toBe(ENABLED);
});

it.each([
  [["montly_budget", "60"], "did you mean monthly_budget?"],
  [["daily_budget", "lots"], "daily_budget was not changed.\ndaily_budget: Invalid input"],
  [["history_mb", "-1"], "history_mb was not changed"],
  [["daily_budget", "${NOT_SET}"], "NOT_SET is not set"],
])("refuses %j", async (words, reason) => {
  home.write("config.yaml", ENABLED);
  expect(await config(...words)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(reason),
  });
  expect(home.read("config.yaml")).toBe(ENABLED);
});

it("counts days in Hermes' zone, named in .env, and goes on past a wrong setting", async () => {
  const entries = "  entries: {stop-ledger: {settings: {history_mb: lots}}}\r\n";
  home.write("config.yaml", `${ENABLED}${entries}timezone: \${ZONE}\r\n`);
  home.write(".env", "A=1\n  \nZONE=Asia/Bangkok\n");
  const at = Date.parse("2026-05-10T19:00Z") / 1000;
  const call = { at, hook: "agent_loop_stopped", kwargs: { platform: "telegram", reason: "x" } };
  home.write("calls.json", JSON.stringify([call]));
  succeeded(await home.cli(["replay", `${home.path}/calls.json`, "--home", home.path]), "replay");
  const [now, env] = [["--now", String(at + 60)], { TZ: "UTC" }];
  const result = await home.cli(["run", "/stop-log 7d days", ...now], { env });
  expect(result).toMatchObject({ code: 0, stderr: expect.stringContaining("history_mb") });
  expect(result.stdout).toMatch(/2026-05-11 +1/);
  expect((await home.cli(["report", "--json", ...now], { env })).stdout).toContain("Asia/Bangkok");
});

it("has doctor name each mistake once", async () => {
  home.write(
    "config.yaml",
    `timezone: UTC
timezone: Asia/Bankok
history_mb: 5
plugins:
  enabled: [usage-ledger, stop-ledger]
  entries:
    stop_ledger: {settings: {history_mb: 5}}
    usage-ledger: {settings: {montly_budget: 60, daily_budget: "\${BUDGET}"}}
`,
  );
  const notices = [{ key: "k", text: "a row was lost", at: Date.now() / 1000, told: true }];
  home.write(
    "plugin-data/stop-ledger/notices.json",
    JSON.stringify({ version: 1, data: { notices } }),
  );
  const { code, stdout } = await home.cli(["doctor", "--home", home.path]);
  expect(code).toBe(1);
  for (const finding of [
    '"timezone" a second time at line 2',
    "fix: write Asia/Bangkok",
    "problem history_mb in config.yaml is ignored",
    "plugins.entries.stop_ledger.settings.history_mb in config.yaml is ignored",
    "did you mean monthly_budget?",
    `--home '${home.path}' config usage-ledger`,
    "daily_budget needs BUDGET",
    "a row was lost",
    "7 problems.",
  ]) {
    expect(stdout).toContain(finding);
  }
});
