import { fileURLToPath } from "node:url";
import { declaration } from "@hermes/host-hermes";
import { describe } from "vitest";
import { FakeHermes } from "../../packages/host-hermes/test/support/index.ts";
import { type Fire, itConforms, origin, playCommand, playReaction, playTurn } from "./support.ts";

const BUILT_PROBE = new URL("../../packages/plugin-sdk/dist/conformance/index.js", import.meta.url);
const { platform, chat_id, chat_type, user_id, session_key: key } = origin;

describe("the Hermes bridge under python3, with a stand-in for Hermes", () =>
  itConforms({
    declaration,
    actions: true,
    async start({ plugin, settings, secrets, sideAnswer }) {
      const hermes = new FakeHermes();
      await hermes.addModule(fileURLToPath(BUILT_PROBE), plugin);
      const config = { plugins: { entries: { [plugin.name]: { settings } } } };
      hermes.start({ config, env: secrets, answer: sideAnswer, awaits: true, skills: true });
      const send = (text: string) => hermes.message(text, { chat_id, user_id });
      const session = { platform, chat_id, chat_type, user_id, key };
      const runTool = (name: string, args: object) => hermes.do("tool", { name, args, session });
      const fire: Fire = async (hook, payload) => {
        if (hook === "pre_gateway_dispatch") return (await send(payload.event.text)).verdicts[0];
        return (await hermes.fire(hook, payload, { session }))[0];
      };
      return {
        home: hermes.home,
        turn: (script) => playTurn(fire, script, runTool),
        command: (line) => playCommand(fire, line).then(async () => (await send(line)).reply),
        react: async (emoji) => void (await playReaction(fire, emoji)),
        received: async () => (await hermes.do("inspect")).sent.map(({ text }) => text),
        stop: () => hermes.stop(),
        dispose: () => hermes.close(),
      };
    },
  }));
