import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { doctor } from "../src/commands/doctor.ts";
import { SECRET_REFERENCE } from "../src/settings.ts";
import { runStandalone } from "../src/standalone/command-line.ts";
import { readConfigFile } from "../src/standalone/config-file.ts";
import { Bench, BOT, scratchFolder } from "./support/bench.ts";

const TOML = `bot = "bot"
allowed_authors = ["Alice"]
api_url = "http://127.0.0.1:1"
state_file = "data/state.json"
secret_file = "webhook.secret"
hermes_home = "hermes"
`;

function standalone(toml?: string | Buffer) {
  const root = scratchFolder();
  const folder = join(root, "hermes-github-mentions");
  const file = join(folder, "config.toml");
  if (toml) {
    mkdirSync(folder);
    writeFileSync(file, toml);
    writeFileSync(join(folder, "webhook.secret"), `${"s".repeat(32)}\r\n`);
  }
  async function cli(line: string, env = {}) {
    const lines: string[] = [];
    const print = (text: string) => void lines.push(text);
    const { signal } = new AbortController();
    const terminal = { env: { XDG_CONFIG_HOME: root, ...env }, print, printError: print, signal };
    return { code: await runStandalone(line.split(" "), terminal), output: lines.join("\n") };
  }
  return { folder, file, cli };
}

describe("the standalone command", () => {
  it("writes a private config and secret once", async () => {
    const { cli, folder, file } = standalone();
    expect((await cli("status")).output).toContain("does not exist; run");
    expect((await cli("init --bot bot --author bot")).code).toBe(2);
    expect((await cli("init --bot Bot --author alice --author bob")).code).toBe(0);
    const secret = join(folder, "webhook.secret");
    const written = readFileSync(secret, "utf8");
    expect(written).toMatch(/^[0-9a-f]{64}\n$/);
    expect([file, secret].map((each) => statSync(each).mode & 0o777)).toEqual([0o600, 0o600]);
    expect(readConfigFile(file)).toMatchObject({ bot: "bot", allowed_authors: ["alice", "bob"] });
    expect((await cli("init --bot other --author alice")).code).toBe(1);
    expect(readFileSync(secret, "utf8")).toBe(written);
    expect(await cli("--version")).toEqual({
      code: 0,
      output: expect.stringMatching(/^\d+\.\d+\.\d+/),
    });
  });

  it("exports routes with notices and progress, and never overwrites", async () => {
    const { cli, folder, file } = standalone(
      `${TOML}discord_notifications = true\nprogress = true\nprofile = "work"\n`,
    );
    const output = join(folder, "routes.json");
    expect(
      (await cli(`routes --config=${file} --output ${output} --discord-chat-id 42`)).code,
    ).toBe(0);
    const { routes } = JSON.parse(readFileSync(output, "utf8")).platforms.webhook.extra;
    const direct = {
      deliver_only: true,
      deliver: "discord",
      deliver_extra: { chat_id: "42" },
      profile: "work",
    };
    expect(routes).toMatchObject({
      "github-mention-work": { secret: "s".repeat(32), profile: "work" },
      "github-mention-notice": { ...direct, prompt: "{notice}" },
      "github-mention-progress": { ...direct, events: ["progress"] },
    });
    expect(readConfigFile(file).webhook_url).toBe("http://127.0.0.1:8644/p/work/webhooks");
    expect(statSync(output).mode & 0o777).toBe(0o600);
    expect(await cli(`routes --output ${output}`)).toEqual({
      code: 1,
      output: expect.stringContaining("exists"),
    });
    expect(
      (await standalone(TOML).cli(`routes --output ${output}2 --discord-chat-id 42`)).code,
    ).toBe(2);
  });

  it("takes the token from its variable, then its file, and never repeats a bad one", async () => {
    const bench = new Bench();
    vi.stubGlobal("fetch", bench.github.fetch);
    onTestFinished(() => void vi.unstubAllGlobals());
    const toml = `${TOML.replace('"bot"', `"${BOT}"`).replace(":1", ":1/api/v3")}token_env = "MINE"\ntoken_file = "token"\n`;
    const { cli, folder } = standalone(toml);
    expect((await cli("run --once")).output).toContain("the GitHub token is missing; set MINE");
    writeFileSync(join(folder, "token"), `\ufeff${bench.github.token}\n`);
    expect(await cli("run --once")).toEqual({ code: 0, output: "" });
    expect(await cli("run --once", { MINE: "wrong" })).toEqual({
      code: 1,
      output: expect.stringContaining("HTTP 401"),
    });
    expect((await cli("run --once", { MINE: "two\nlines" })).output).not.toContain("lines");
    expect(JSON.parse((await cli("status")).output)).toMatchObject({
      initialized: true,
      worker: null,
      last_error: { message: expect.stringContaining("HTTP 401") },
    });
  });
});

describe("the TOML file", () => {
  it.each([
    ["plain", TOML],
    ["BOM and CRLF", `\ufeff${TOML.replaceAll("\n", "\r\n")}`],
    ["CR", TOML.replaceAll("\n", "\r")],
    ["UTF-16", Buffer.from(`\ufeff${TOML}`, "utf16le")],
  ])("is read as %s, with paths relative to it", (_, toml) => {
    const { file, folder } = standalone(toml);
    expect(readConfigFile(file)).toMatchObject({
      allowed_authors: ["alice"],
      state_file: join(folder, "data", "state.json"),
      poll_seconds: 60,
      discord_notifications: false,
    });
  });

  it.each([
    [`${TOML}pol_seconds = 60`, 'Unrecognized key: "pol_seconds"'],
    [`${TOML}poll_seconds = 59`, "poll_seconds: must be at least 60"],
    [`${TOML}other_route = "github-mention-work"`, "must differ"],
    [`${TOML}token_env = "ghp_pasted"`, "token_env: must name an environment variable"],
    [`${TOML}profile = work`, "line 7, column 11"],
    [TOML.replace('["Alice"]', '"alice"'), "must be a list"],
    [TOML.replace(/state_file.*/, ""), "state_file: must be a path"],
    [TOML.replace(/bot.*/, ""), "bot: is missing"],
    [`${TOML}poll_seconds = "120"`, "poll_seconds: must be a number, without quotes"],
    [`${TOML}progress = "true"`, "progress: must be true or false, without quotes"],
    [`\`\`\`toml\n${TOML}\`\`\``, "line 1, column 1: this is a Markdown fence"],
    [TOML.replace("= ", "=\u00a0"), "line 1, column 6: it has a no-break or invisible space"],
    [`${TOML}profile = “work”`, "line 7, column 11: it has curly quotes"],
    [`${TOML}token_file = "C:\\Users\\me"`, "put a Windows path in single quotes"],
    [`${TOML}profile = work # “ours”`, "line 7, column 11: invalid value"],
    [Buffer.from(`# caf\xe9\n${TOML}`, "latin1"), "save it as UTF-8"],
    [`#${"x".repeat(2 ** 20)}`, "is over 1 MB"],
  ])("names the fault in bad file %#", async (toml, message) => {
    expect(await standalone(toml).cli("status")).toEqual({
      code: 1,
      output: expect.stringContaining(message),
    });
  });
});

describe("doctor", () => {
  async function examine(bench: Bench, gh: string) {
    const folder = mkdtempSync(join(tmpdir(), "stand-in-gh-"));
    writeFileSync(join(folder, "gh"), `#!/bin/sh\n${gh}\n`, { mode: 0o755 });
    vi.stubEnv("PATH", folder);
    vi.stubEnv("GITHUB_TOKEN", "hidden from the agent");
    onTestFinished(() => {
      vi.unstubAllEnvs();
      rmSync(folder, { recursive: true });
    });
    const lines: string[] = [];
    return { healthy: await doctor(bench.setup, (line) => lines.push(line)), lines };
  }

  it("passes a working setup without starting a turn", async () => {
    const bench = new Bench();
    const { healthy, lines } = await examine(bench, `echo ${BOT}`);
    expect([healthy, lines.length, bench.runs, bench.stored()]).toEqual([true, 4, [], ""]);
  });

  it("finds a Hermes that takes the variable's name for the secret", async () => {
    const bench = new Bench();
    bench.listenerSecret = SECRET_REFERENCE;
    const { healthy, lines } = await examine(bench, `echo ${BOT}`);
    const advice = expect.stringMatching(/^PROBLEM .+ name as the secret; .+ --inline-secret/);
    expect([healthy, lines.slice(1, 3), bench.runs]).toEqual([false, [advice, advice], []]);
  });

  it("finds a wrong secret, and a gh that is logged in only through a stripped variable", async () => {
    const bench = new Bench();
    bench.setup.secret = () => "x".repeat(32);
    const { healthy, lines } = await examine(bench, `[ -n "$GITHUB_TOKEN" ] && echo ${BOT}`);
    expect(healthy).toBe(false);
    expect(lines[1]).toContain("its secret differs from ours");
    expect(lines[3]).toContain('it is logged out; run "gh auth login');
  });
});
