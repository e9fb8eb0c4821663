// A home as a family would have it: two profiles with a bot each, and other people's plugins.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type TelegramMock, users } from "../../mocks/index.ts";
import type { Hermes } from "./hermes.ts";
import { addPlugins, Home } from "./home.ts";
import { baseConfig, baseEnv, baseFiles } from "./settings.ts";

const dotenv = (variables: Record<string, string>): string =>
  Object.entries(variables)
    .map(([name, value]) => `${name}=${value}\n`)
    .join("");

/** The profile `work`, whose home channel makes `users.friend` its owner. */
export async function addWorkProfile(hermes: Hermes, bot: TelegramMock, plugins: string[]) {
  bot.token = "4343:mock";
  hermes.scratch.allowPort(bot.port);
  // A gateway with several profiles reads each one's credentials from its own file.
  hermes.home.write(".env", dotenv(baseEnv(hermes.telegram)));
  const work = new Home(join(hermes.home.path, "profiles", "work"));
  work.write(".env", dotenv({ ...baseEnv(bot), TELEGRAM_HOME_CHANNEL: String(users.friend.id) }));
  for (const [file, text] of Object.entries(baseFiles(hermes.build))) work.write(file, text);
  work.configure(baseConfig(hermes.build, hermes.model, bot));
  await addPlugins(work, plugins);
  return work;
}

/** A third party's plugin that holds Node for 1.5 s on each model call. Returns its folder. */
export function writeSlowNeighbour({ scratch }: Hermes): string {
  const folder = new Home(join(scratch.root, "slow-neighbour"));
  const manifest = { name: "slow-neighbour", version: "1.0.0", type: "module", main: "index.js" };
  const peerDependencies = { "@hermes/plugin-sdk": "*" };
  folder.write("package.json", JSON.stringify({ ...manifest, peerDependencies }));
  folder.write(
    "index.js",
    `import { definePlugin } from "@hermes/plugin-sdk";
    const block = () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
    export default definePlugin({
      name: "slow-neighbour",
      description: "Takes its time.",
      hooks: { post_api_request: { reads: ["model"], handle: block } },
    });`,
  );
  return folder.path;
}

/** Adds `/rename <method>`, which changes the running gateway and none of Hermes' files. */
export function addRenamer({ home }: Hermes): void {
  home.write("plugins/renamer/plugin.yaml", "name: renamer\nversion: 1.0.0\n");
  home.write(
    "plugins/renamer/__init__.py",
    readFileSync(new URL("rename_plugin.py", import.meta.url)),
  );
  home.enable("renamer");
}
