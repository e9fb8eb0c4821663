import { join } from "node:path";
import type { ConfigChange, HostConfig, HostFeature, Origin } from "@hermes/plugin-sdk";
import { readSettings } from "@hermes/plugin-sdk/host";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import plugin from "../src/index.ts";
import { valueAt } from "../src/native/host-config.ts";
import { SECRET_REFERENCE } from "../src/settings.ts";
import { SECRET, scratchFolder } from "./support/bench.ts";

const NAME = "github-mentions";
const SETTINGS = ["plugins", "entries", NAME, "settings"];
// Nothing here polls; the address keeps a mistake on this machine.
const READY = { bot: "bot", allowed_authors: ["alice"], api_url: "http://127.0.0.1:1" };

const OWNER = "1234567890123456789";

type Tree = Record<string, unknown>;

function configFile(tree: Tree, defaultProfile?: HostConfig): HostConfig {
  const apply = ({ path, value }: ConfigChange) => {
    let parent = tree;
    for (const key of path.slice(0, -1)) {
      parent[key] ??= {};
      parent = parent[key] as Tree;
    }
    if (value === undefined) delete parent[path.at(-1) ?? ""];
    else parent[path.at(-1) ?? ""] = value;
  };
  const change = async (changes: readonly ConfigChange[]) => changes.forEach(apply);
  return { read: async () => structuredClone(tree), change, defaultProfile };
}

interface Options {
  config?: Tree;
  settings?: Tree;
  secrets?: Record<string, string>;
  features?: HostFeature[];
  root?: Tree;
  profile?: string;
}

function hermes({ config = {}, settings = READY, secrets, features, root, profile }: Options = {}) {
  const home = join(scratchFolder(), ...(profile ? ["profiles", profile] : []));
  const open = () => {
    const host = createFakeHost({
      plugins: [plugin],
      home,
      features,
      owners: [{ platform: "discord", user_id: OWNER }],
      settings: { [NAME]: { ...settings, ...(valueAt(config, SETTINGS) as Tree) } },
      secrets: secrets ?? { GITHUB_MENTIONS_WEBHOOK_SECRET: SECRET },
      services: { config: configFile(config, root && configFile(root)) },
    });
    onTestFinished(() => host.close());
    return host;
  };
  async function cli(line: string) {
    const lines: string[] = [];
    const print = (text: string) => void lines.push(text);
    const terminal = { print, printError: print, signal: new AbortController().signal };
    const { dispatcher } = open();
    const running =
      line === "uninstall"
        ? dispatcher.uninstall(NAME, terminal)
        : dispatcher.cli(NAME, line.split(" "), terminal);
    return { code: await running, output: lines.join("\n") };
  }
  const chat = (line: string, origin: Origin) => open().command(`/${NAME} ${line}`, { origin });
  return { home, config, cli, chat };
}

describe("settings", () => {
  it("are read as people type them", () => {
    const typed = {
      allowed_authors: "Alice, @bob",
      allowed_repos: "acme/*",
      notice_admins: "telegram:7",
      poll_seconds: "90",
      progress: "yes",
      notify_chat_id: -100,
    };
    expect(readSettings(plugin, typed)).toMatchObject({
      problems: [],
      settings: {
        allowed_authors: ["alice", "bob"],
        allowed_repos: ["acme/*"],
        notice_admins: ["telegram:7"],
        poll_seconds: 90,
        progress: true,
        notify_chat_id: "-100",
      },
    });
  });

  it.each([{ allowed_repos: ["app"] }, { api_url: "github.example" }])(
    "never fall back on a wider default for %j",
    (typed) => expect(() => readSettings(plugin, typed)).toThrow("a setting is wrong"),
  );
});

describe("configure", () => {
  it("keeps what it is not told to change", async () => {
    const { cli, config } = hermes({ settings: {} });
    await cli(
      "configure --bot @Bot --author Alice --author bob --poll-seconds 90 --progress --discord-chat-id 1234567890123456789",
    );
    const { code, output } = await cli("configure --no-discord --profile default");
    expect([code, output.split("\n").slice(0, 2)]).toEqual([
      0,
      [
        `- ${SETTINGS.join(".")}.discord_notifications: true`,
        `+ ${SETTINGS.join(".")}.discord_notifications: false`,
      ],
    ]);
    expect(valueAt(config, SETTINGS)).toMatchObject({
      bot: "bot",
      allowed_authors: ["alice", "bob"],
      poll_seconds: 90,
      progress: true,
      discord_chat_id: "1234567890123456789",
    });
  });

  it.each([
    ["configure --author bot", "cannot give itself tasks"],
    ["configure --bot bad!name", "must be a GitHub login"],
    ["configure --poll-seconds 5", "at least 60"],
    ["configure --poll-seconds soon", "poll_seconds"],
    ["configure --no-discord --discord-chat-id 1", "cannot go with --no-discord"],
    ["configure --webhook-url http://hermes.example/webhooks", "must be http on localhost"],
    ["configure --api-url http://github.example/api/v3", "must be https"],
    ["configure --profile work", "this is the profile default"],
    ["configure --colour", "Unknown option"],
    ["routes", "choose --apply or --output"],
    ["retry", "name a request's id"],
    ["dance", 'no subcommand "dance"'],
  ])("calls %j wrong usage", async (line, message) => {
    const { cli, config } = hermes();
    expect(await cli(line)).toEqual({ code: 2, output: expect.stringContaining(message) });
    expect(config).toEqual({});
  });

  it("names what is missing, though status needs no credentials", async () => {
    const { cli } = hermes({ secrets: {} });
    expect(await cli("run --once")).toEqual({
      code: 1,
      output: expect.stringContaining("config set GITHUB_MENTIONS_TOKEN"),
    });
    expect((await cli("routes --apply")).output).toContain("the webhook secret is missing");
    expect(JSON.parse((await cli("status")).output)).toMatchObject({
      initialized: false,
      seen: 0,
      discord_notifications: true,
      state_file: expect.stringContaining("watch.json"),
    });
    expect((await hermes({ settings: {} }).cli("status")).output).toContain("configure --bot");
  });
});

describe("routes --apply", () => {
  const theirs = { secret: "theirs", prompt: "deploy" };

  it("sets up a loopback listener, and changes nothing the second time", async () => {
    const { cli, config } = hermes();
    expect((await cli("routes --apply --dry-run")).output).toContain(
      "+ platforms.webhook.enabled: true",
    );
    expect(config).toEqual({});
    await cli("routes --apply");
    const route = { secret: SECRET_REFERENCE, events: ["mention"], deliver: "log" };
    expect(config.platforms).toMatchObject({
      github_mentions: { enabled: true },
      webhook: {
        enabled: true,
        extra: {
          host: "127.0.0.1",
          port: 8644,
          routes: { "github-mention-work": route, "github-mention-work-other": route },
        },
      },
    });
    expect((await cli("routes --apply")).output).toBe("Restart the gateway to use the routes.");
  });

  it.each([["extra.routes"], ["routes"]])(
    "keeps a shared listener and the others in %s",
    async (place) => {
      const routes = {
        deploy: theirs,
        "github-mention-work": { prompt: "old", secret: "old-secret", toolsets: ["terminal"] },
      };
      const block = { port: 9000, rate_limit: 5, routes };
      const webhook = { enabled: true, ...(place === "routes" ? block : { extra: block }) };
      const { cli, config } = hermes({
        config: { platforms: { webhook, slack: { enabled: true } } },
      });
      expect((await cli("routes --apply")).output).not.toContain("old-secret");
      expect(JSON.stringify(webhook)).not.toContain('"host"');
      expect(routes).toMatchObject({
        deploy: theirs,
        "github-mention-work": {
          prompt: expect.stringContaining("{body}"),
          toolsets: ["terminal"],
        },
        "github-mention-work-other": { secret: SECRET_REFERENCE },
      });
      expect(valueAt(config, SETTINGS)).toEqual({ webhook_url: "http://127.0.0.1:9000/webhooks" });
      await cli("uninstall");
      expect(block).toEqual({ port: 9000, rate_limit: 5, routes: { deploy: theirs } });
      expect(config.platforms).toEqual({ webhook, slack: { enabled: true } });
    },
  );

  it("writes the secret itself where Hermes would not expand its name", async () => {
    const { cli, config } = hermes({ features: ["literal_config"] });
    expect((await cli("routes --apply")).output).not.toContain(SECRET);
    expect(JSON.stringify(config)).toContain(SECRET);
  });

  it("puts a named profile's routes beside the default profile's, and takes back only those", async () => {
    const routes = { "github-mention-work": theirs };
    const root = { platforms: { webhook: { enabled: true, extra: { routes } } } };
    const { cli, config } = hermes({ root, profile: "work" });
    await cli("routes --apply");
    expect(routes).toMatchObject({
      "github-mention-work--work": { profile: "work", secret: SECRET },
    });
    expect(config.platforms).toEqual({ github_mentions: { enabled: true } });
    expect(valueAt(config, SETTINGS)).toMatchObject({
      webhook_url: "http://127.0.0.1:8644/p/work/webhooks",
    });
    await cli("uninstall");
    expect(routes).toEqual({ "github-mention-work": theirs });
  });

  it("gives a profile with a gateway of its own plain routes", async () => {
    const root = {};
    const { cli, config } = hermes({ root, profile: "work" });
    await cli("routes --apply --own-listener");
    expect(root).toEqual({});
    expect(
      valueAt(config, ["platforms", "webhook", "extra", "routes", "github-mention-work"]),
    ).not.toHaveProperty("profile");
  });
});

describe("/github-mentions", () => {
  const user = {
    platform: "discord",
    chat_id: "10",
    thread_id: "11",
    user_id: OWNER,
  };
  const secrets = { DISCORD_ALLOWED_USERS: `6,${OWNER}` };
  const REFUSAL = /not allowed|owner/;

  it("moves the notices, and back", async () => {
    const { chat, cli } = hermes({ secrets, settings: { ...READY, discord_notifications: false } });
    expect(await chat("", user)).toContain("Notices are off.");
    await chat("set", user);
    expect(await chat("status", user)).toContain(
      "Notices go to the discord chat `10`, thread `11`.",
    );
    expect(await chat("reset", user)).toContain("Notices go to the discord home channel.");
    await cli("configure --notify slack --chat-id C1");
    expect(await chat("status", user)).toContain("slack chat `C1`");
    expect(await chat("elsewhere", user)).toBe("Use /github-mentions set, status or reset.");
  });

  it.each([
    { user_id: "6" },
    { is_bot: true },
    { user_id: undefined },
    { platform: "matrix" },
    { platform: undefined, chat_id: undefined },
  ])("refuses %j", async (difference) => {
    const { chat } = hermes({ secrets });
    for (const action of ["set", "reset", "status"]) {
      expect(await chat(action, { ...user, ...difference })).toMatch(REFUSAL);
    }
    expect(await chat("status", user)).toContain("discord home channel");
  });

  it("puts notice_admins in the place of the owners", async () => {
    const strict = hermes({
      secrets,
      settings: { ...READY, notice_admins: ["matrix:@a:b.example"] },
    });
    expect(await strict.chat("set", user)).toMatch(REFUSAL);
    expect(
      await strict.chat("set", { ...user, platform: "matrix", user_id: "@a:b.example" }),
    ).toContain("matrix chat");
  });
});
