// The suite that other hosts must pass, run on real Hermes, whose vocabulary it claims to check.
import { join } from "node:path";
import { declaration } from "@hermes/host-hermes";
import { describe } from "vitest";
import { itConforms, lastToolResult, scriptModel } from "../conformance/support.ts";
import { Hermes } from "./support/hermes.ts";
import { addPlugins } from "./support/home.ts";
import { builds, waitFor } from "./support/index.ts";

const PROBE_PACKAGE = {
  "probe/index.js": 'export { default } from "@hermes/plugin-sdk/conformance";\n',
  "probe/package.json": JSON.stringify({
    name: "conformance-probe",
    version: "1.0.0",
    type: "module",
    exports: "./index.js",
    peerDependencies: { "@hermes/plugin-sdk": "*" },
  }),
};

// The declaration describes a current Hermes, so builds that lack its hooks are left out.
const current = builds.filter((build) => build.has("agent_loop_stopped"));

describe.skipIf(current.length === 0)("conformance", () => {
  describe.each(current)("Hermes $version", (build) =>
    itConforms({
      declaration,
      actions: true,
      async start({ plugin, settings, secrets, sideAnswer }) {
        const hermes = await new Hermes(build).open({
          files: PROBE_PACKAGE,
          env: secrets,
          config: { plugins: { entries: { [plugin.name]: { settings } } } },
          prepare: ({ home }) => addPlugins(home, [join(home.path, "probe")]),
        });
        const { home, model } = hermes;
        const chat = hermes.telegram.dm();
        let turns = 0;
        model.on("structured", () => sideAnswer);
        return {
          home: home.path,
          stop: () => hermes.gateway.stop(),
          dispose: () => hermes.close(),
          received: () => chat.botMessages.map(({ text }) => text),
          react: (emoji) => void chat.react(chat.botMessages.at(-1), emoji),
          command: async (line) => (await chat.ask(line, ({ text }) => !/^note/.test(text))).text,
          async turn(script) {
            const file = `tool-${++turns}.txt`;
            const modelInput = scriptModel(model, script, (text) => [
              "terminal",
              { command: `echo ${text} > ${join(home.path, file)}` },
            ]);
            if (script.spoken) chat.sendVoice(script.message);
            else chat.send(script.message);
            if (script.consumed) {
              const journal = `plugin-data/${plugin.name}/journal.jsonl`;
              await waitFor(() => home.read(journal).includes(script.message), "the dispatch");
              await chat.ask("and then", script.reply);
              const sent = model.requests.find(({ userText }) => userText.includes(script.message));
              return { modelInput: sent?.userText };
            }
            if (script.ending === "stop") {
              await model.waitForRequest(script.message);
              chat.send("/stop");
            }
            // Hermes echoes a transcript before it answers.
            const first = await chat.waitForMessage(script.spoken ? script.reply : undefined);
            // The first word of an error is a notice, sent while the turn still runs.
            const { text } =
              script.ending === "error"
                ? await chat.waitForMessage(undefined, { after: first })
                : first;
            return {
              modelInput: modelInput(),
              toolInput: home.read(file).trim() || undefined,
              toolResult: lastToolResult(model),
              reply: text,
              speechPrompt: model.transcriptions.at(-1)?.prompt,
            };
          },
        };
      },
    }),
  );
});
