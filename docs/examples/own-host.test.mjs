import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { conformanceSuite } from "@hermes/plugin-sdk/conformance";
import { createAgent, declaration } from "./own-host.mjs";

function start({ plugin, settings, secrets }) {
  const home = mkdtempSync(join(tmpdir(), "my-agent-"));
  const options = { home, plugins: [plugin], settings: { [plugin.name]: settings }, secrets };
  const agent = createAgent({ ...options, log() {} });
  return {
    home,
    command: agent.command,
    stop: agent.close,
    dispose: () => rmSync(home, { recursive: true }),
    async turn({ message, toolInput, reply, ending }) {
      const seen = {};
      const stopper = new AbortController();
      async function think(input, turn) {
        seen.modelInput = input;
        const echo = ({ text }) => Object.assign(seen, { toolInput: text });
        if (toolInput) await turn.tool("echo", { text: toolInput }, echo).catch(() => {});
        if (ending === "stop") stopper.abort();
        if (ending !== "reply") throw new Error(ending);
        return reply;
      }
      seen.reply = await agent.ask(message, think, stopper.signal).catch(() => undefined);
      return seen;
    },
  };
}

const suite = conformanceSuite({ declaration, start });
for (const { name, run } of suite.checks) test(name, run);
after(suite.close);
