import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attach, declaration } from "@hermes/host-telegram";
import { createAssistant } from "@hermes/host-telegram/assistant";
import { definePlugin } from "@hermes/plugin-sdk";
import { HOOKS } from "@hermes/plugin-sdk/host";
import { Bot } from "node-telegram-bot-api";
import { ModelMock, TelegramMock, users, waitFor } from "../../../tests/mocks/index.ts";

/** A scratch home and both mocks, with ways to run the host on them. */
export async function startWorld() {
  const [telegram, model] = await Promise.all([TelegramMock.start(), ModelMock.start()]);
  const home = mkdtempSync(join(tmpdir(), "host-telegram-"));
  const logs: string[] = [];
  const events = [];
  const hosts = [];
  const recorder = definePlugin({
    name: "recorder",
    description: "Records every event",
    hooks: Object.fromEntries(
      declaration.hooks.map((hook) => [
        hook,
        {
          reads: Object.keys(HOOKS[hook].fields),
          handle: (event, { origin }) => void events.push({ hook, origin, ...event }),
        },
      ]),
    ),
  });
  const common = {
    home,
    allow: [users.owner.id, users.friend.id],
    plugins: [recorder],
    secrets: {},
    log: (level, source, message) => logs.push(`${level} ${source}: ${message}`),
  };

  async function run(host) {
    const from = telegram.calls.length;
    const ended = host.run().then(
      () => undefined,
      (error) => error,
    );
    hosts.push({ host, ended });
    await Promise.race([ended, telegram.waitForCall("getUpdates", from).catch(() => {})]);
    return { host, ended, stop: () => host.close().then(() => ended) };
  }

  const seen = (hook) => events.filter((event) => event.hook === hook);
  const bot = (options = {}, token = telegram.token) =>
    new Bot(token, { apiRoot: telegram.url, maxRetries: 0, ...options });

  return {
    ...{ telegram, model, home, logs, events, recorder, seen, bot, common },
    saw: (hook, test = (_event) => true) => waitFor(() => seen(hook).find(test), hook),
    /** The ready-made assistant. */
    assistant: (options = {}) =>
      run(
        createAssistant({
          ...common,
          token: telegram.token,
          apiRoot: telegram.url,
          model: model.name,
          modelUrl: model.url,
          ...options,
        }),
      ),
    /** One's own bot and agent, which by default echoes. */
    attached: (options = {}, own = bot()) =>
      run(attach(own, { ...common, agent: ({ text }) => `You said: ${text}`, ...options })),
    async dispose() {
      for (const { host, ended } of hosts) await host.close().then(() => ended);
      await Promise.all([telegram.close(), model.close()]);
      rmSync(home, { recursive: true, force: true });
    },
  };
}
