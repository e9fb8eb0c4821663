import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { GitHubMock, type Post } from "../mocks/github.ts";
import {
  BOT,
  expectReplies,
  mentionInEveryKind,
  scriptAgent,
  toolsetsFor,
  WEBHOOK_SECRET,
} from "./support/github.ts";
import {
  buildsForSlowSuite,
  freePort,
  repository,
  run,
  skipIfQuick,
  succeeded,
  useHermes,
  users,
  waitFor,
} from "./support/index.ts";

const standaloneBin = join(repository, "packages", "github-mentions", "dist", "bin.js");

const NOTICE_GROUP = -100_700;

describe.each(buildsForSlowSuite())("github-mentions on Hermes $version", (build) => {
  // A poll comes once a minute, so each worker meets its mentions in its first one.
  let github: GitHubMock;
  let port: number;
  let posts: Post[];
  let tricky: Post;
  beforeAll(async () => {
    github = await GitHubMock.start();
    port = await freePort();
  });
  afterAll(() => github.close());

  const hermes = useHermes(build, {
    plugins: ["github-mentions"],
    config: toolsetsFor(build),
    // The gateway lets the stranger in, but Telegram's own list does not name them.
    env: { GATEWAY_ALLOWED_USERS: String(users.stranger.id) },
    start: false,
  });
  const native = (...args: string[]) => hermes.run(["github-mentions", ...args]);
  const status = async () =>
    JSON.parse((await hermes.home.cli(["github-mentions", "status"])).stdout);
  const platform = () =>
    JSON.parse(hermes.home.read("gateway_state.json")).platforms.github_mentions?.state;
  const said = (text: string) =>
    hermes.telegram.dm().botMessages.filter((each) => each.text.includes(text));

  it("is set up from Hermes' command line, which starts no worker", async () => {
    const secrets = `GITHUB_MENTIONS_TOKEN=${github.token}\nGITHUB_MENTIONS_WEBHOOK_SECRET=${WEBHOOK_SECRET}\n`;
    hermes.home.write(".env", secrets);
    hermes.home.write("private.txt", "not for GitHub");
    const settings = `--bot ${BOT} --author alice --notify telegram --api-url ${github.apiUrl} --webhook-url http://127.0.0.1:${port}/webhooks`;
    succeeded(await native("configure", ...settings.split(" ")), "configure");
    const applied = succeeded(await native("routes", "--apply"), "routes");
    expect(applied.output).toContain("+ platforms.webhook.extra.routes.github-mention-work:");
    expect(applied.output).not.toContain(WEBHOOK_SECRET);
    const isOld = build.version.startsWith("0.19");
    expect(hermes.home.read("config.yaml").includes(WEBHOOK_SECRET)).toBe(isOld);
    expect(applied.output.includes("platform_toolsets.webhook")).toBe(isOld);
    expect((await native("--no-such-flag")).code).toBe(2);
    expect(github.calls).toEqual([]);
    expect(existsSync(join(hermes.home.path, "plugin-data/github-mentions/watch"))).toBe(false);
  });

  it("answers a mention in each kind of thread, and tells a chat", async () => {
    succeeded(await hermes.home.cli(["github-mentions", "run", "--once"]), "run --once");
    posts = mentionInEveryKind(github);
    const file = join(hermes.home.path, "private.txt");
    tricky = github.post("issue_comment", `@${BOT} see {repo} {__raw__} @everyone @file:${file}`);
    scriptAgent(hermes.model, github);
    await hermes.gateway.start();
    expect(platform()).toBe("connected");
    await expectReplies(github, [...posts, tricky]);
    // 0.19 can lose what it queues while it starts. 0.22 goes on queueing for a varying time.
    if (build.version.startsWith("0.19"))
      expect(hermes.home.read("logs/gateway.log")).not.toContain("Queued inbound message");
    await waitFor(() => said("Answered on GitHub").length === 10, "the copies of the replies");
    expect(said("New GitHub request")).toHaveLength(10);
    expect(posts.map(({ reactions }) => reactions)).toEqual(posts.map(() => ["eyes"]));
    expect((await status()).counts).toMatchObject({ answered: 10, queued: 0, running: 0 });
  }, 240_000);

  it("keeps a comment as marked text", async () => {
    const { userText } = await hermes.model.waitForRequest(tricky.url);
    expect(userText).toMatch(
      /<<<UNTRUSTED \w+: request by alice>>>\n@hermes-bot see \{repo\} \{__raw__\}/,
    );
    expect(userText).not.toMatch(/not for GitHub|Attached Context|Context Warnings/);
    expect(said("@everyone")).toEqual([]);
    expect(hermes.gateway.logs(10_000)).not.toContain(github.token);
  });

  it("lets only an owner move the notices", async () => {
    for (const user of [users.stranger, users.friend]) {
      const refused = await hermes.telegram.dm(user).ask("/github-mentions set", /owner|Notices/);
      expect(refused.text).toMatch(/only an owner/i);
    }
    const owner = hermes.telegram.dm();
    const before = await owner.ask("/github-mentions status", /Notices go/);
    expect(before.text).toContain("telegram home channel");
    expect(before.text).toContain("is running");
    const moved = await hermes.telegram
      .group({ id: NOTICE_GROUP })
      .ask("/github-mentions set", /Notices go/);
    expect(moved.text).toContain(`telegram chat ${NOTICE_GROUP}`);
  });

  it("refuses a second worker by name", async () => {
    const second = await native("run", "--once");
    expect(second.code).toBe(1);
    expect(second.stderr).toContain(`is running as process ${(await status()).worker.pid}`);
  });

  it("shows a killed worker as disconnected, and starts nothing twice when it is back", async () => {
    const { pid } = (await status()).worker;
    expect(hermes.gateway.nodeProcesses().map((each) => each.pid)).toContain(pid);
    const late = github.post("issue_comment", `@${BOT} one more`);
    process.kill(pid, "SIGKILL");
    await waitFor(() => platform() === "disconnected", "the platform to show the death");
    await waitFor(() => platform() === "connected", "the worker to come back");
    await expectReplies(github, [...posts, late]);
    await waitFor(
      () =>
        hermes.telegram
          .group({ id: NOTICE_GROUP })
          .botMessages.filter(({ text }) => text.includes("one more")).length === 1,
      "a notice in the new chat",
    );
  });

  it("takes its routes back when it is removed", async () => {
    await hermes.gateway.stop();
    expect((await status()).worker).toBeNull();
    succeeded(await hermes.home.cli(["remove", "github-mentions"]), "remove");
    expect(hermes.home.read("config.yaml")).not.toMatch(/github-mention-work|github_mentions/);
  });

  it("answers each kind of thread in standalone mode too", async (context) => {
    skipIfQuick(context);
    const folder = join(hermes.scratch.root, "standalone");
    const env = { ...hermes.scratch.env, GITHUB_TOKEN: github.token };
    const standalone = async (line: string) =>
      succeeded(
        await run(
          process.execPath,
          [standaloneBin, "--config", join(folder, "config.toml"), ...line.split(" ")],
          { env },
        ),
        line,
      );
    await standalone(
      `init --bot ${BOT} --author alice --notify telegram --api-url ${github.apiUrl} --webhook-url http://127.0.0.1:${port}/webhooks`,
    );
    await standalone(`routes --output ${join(hermes.home.path, "routes.json")}`);
    hermes.home.configure(JSON.parse(hermes.home.read("routes.json")));
    await hermes.gateway.start();
    await standalone("run --once");
    const fresh = mentionInEveryKind(github);
    await standalone("run --once");
    await expectReplies(github, fresh);
    expect(said("New GitHub request")).toHaveLength(10 + fresh.length);
    await waitFor(async () => {
      await standalone("run --once");
      return JSON.parse((await standalone("status")).stdout).counts.answered === fresh.length;
    }, "the replies to be seen");
    expect(said("Answered on GitHub").length).toBeGreaterThanOrEqual(10 + fresh.length);
  }, 240_000);
});
