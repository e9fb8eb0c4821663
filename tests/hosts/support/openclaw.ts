import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort, ModelMock, TelegramMock, users, waitFor } from "../../mocks/index.ts";
import { confined, installAgent } from "./agent-install.ts";
import { type StartAgent, writeSkill } from "./agent-suite.ts";
import { descendants, killSurvivors, start } from "./process.ts";

// With an approval pending, the gateway outlasts SIGTERM by minutes.
const KILL_AFTER_MS = 30_000;

/** A real OpenClaw gateway on the mocks, with the plugin in `folder`, whose id is `hermes-plugins`. */
export const startOpenClaw: StartAgent = async (folder, env = {}) => {
  const agent = await installAgent("openclaw");
  const root = realpathSync(mkdtempSync(join(tmpdir(), "openclaw-")));
  const [model, telegram] = [await ModelMock.start(), await TelegramMock.start()];
  const port = await freePort();
  const workspace = join(root, "workspace");
  const mock = { baseUrl: model.url, apiKey: "mock", api: "openai-completions" };
  const listed = { id: model.name, name: model.name, compat: { supportsUsageInStreaming: true } };
  const config = {
    update: { checkOnStart: false },
    telemetry: { enabled: false },
    discovery: { mdns: { mode: "off" } },
    browser: { enabled: false },
    logging: { file: join(root, "openclaw.log") },
    gateway: {
      mode: "local",
      bind: "loopback",
      port,
      auth: { mode: "token", token: "mock" },
      controlUi: { enabled: false },
    },
    models: {
      catalogRefresh: { enabled: false },
      providers: { mock: { ...mock, models: [listed] } },
    },
    agents: {
      defaults: {
        workspace,
        skipBootstrap: true,
        model: { primary: `mock/${model.name}` },
        heartbeat: { every: "0m" },
      },
    },
    channels: {
      telegram: {
        enabled: true,
        botToken: telegram.token,
        apiRoot: telegram.url,
        dmPolicy: "allowlist",
        allowFrom: [String(users.owner.id)],
        streaming: { mode: "off" },
      },
    },
    plugins: {
      allow: ["telegram", "hermes-plugins"],
      slots: { memory: "none" },
      load: { paths: [folder] },
      entries: { "hermes-plugins": { enabled: true, hooks: { allowConversationAccess: true } } },
    },
  };
  mkdirSync(join(root, ".openclaw"));
  const skill = writeSkill(workspace);
  writeFileSync(join(root, ".openclaw", "openclaw.json"), JSON.stringify(config));
  const { child, ended } = start(agent.node.path, [agent.bin, "gateway", "run"], {
    cwd: root,
    env: { ...confined(agent, root, [model.port, telegram.port, port]), ...env },
    timeoutMs: 900_000,
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));

  async function stop(): Promise<void> {
    if (child.pid === undefined || child.exitCode !== null || child.signalCode) return;
    const family = descendants(child.pid);
    const deadline = setTimeout(() => {
      child.kill("SIGKILL");
      killSurvivors(family);
    }, KILL_AFTER_MS);
    child.kill("SIGTERM");
    await ended;
    clearTimeout(deadline);
    killSurvivors(family);
  }
  async function dispose(): Promise<void> {
    await stop();
    await Promise.all([model.close(), telegram.close()]);
    if (process.env.HERMES_TEST_KEEP) writeFileSync(join(root, "output.log"), output);
    else rmSync(root, { recursive: true, force: true });
  }

  try {
    const isReady = (): boolean => {
      if (child.exitCode !== null) throw new Error(`OpenClaw exited:\n${output}`);
      return telegram.calls.some(({ method }) => method === "getUpdates");
    };
    await waitFor(isReady, () => `OpenClaw to poll:\n${output}`, 300_000);
  } catch (error) {
    await dispose();
    throw error;
  }
  const chat = telegram.dm();
  return {
    home: join(root, ".hermes"),
    workspace,
    skill,
    model,
    stop,
    dispose,
    async say(message, stopWhen) {
      chat.send(message);
      if (stopWhen) {
        await stopWhen();
        chat.send("/stop");
      }
      return (await chat.waitForMessage()).text;
    },
    // A Telegram command ends at a hyphen.
    command: async (line) =>
      (await chat.ask(line.replace(/^\S+/, (name) => name.replaceAll("-", "_")))).text,
  };
};
