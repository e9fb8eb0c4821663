import { declaration } from "@hermes/host-telegram";
import { describe } from "vitest";
import * as z from "zod";
import { itConforms, lastToolResult, scriptModel } from "../../../tests/conformance/support.ts";
import { startWorld } from "./support.ts";

describe("the Telegram assistant", () =>
  itConforms({
    declaration,
    actions: true,
    async start({ plugin, settings, secrets, sideAnswer }) {
      const world = await startWorld();
      const { model, telegram } = world;
      const chat = telegram.dm();
      let toolInput;
      const echo = {
        inputSchema: z.object({ text: z.string() }),
        execute: ({ text }) => (toolInput = text),
      };
      const { stop } = await world.assistant({
        plugins: [plugin],
        settings: { [plugin.name]: settings },
        secrets,
        tools: { echo },
      });
      model.on("structured", () => sideAnswer);
      return {
        home: world.home,
        dispose: world.dispose,
        stop,
        received: () => chat.botMessages.map(({ text }) => text),
        react: (emoji) => void chat.react(chat.botMessages.at(-1), emoji),
        command: async (line) =>
          (await chat.ask(line, ({ text }) => !text.startsWith("note"))).text,
        async turn(script) {
          toolInput = undefined;
          const modelInput = scriptModel(model, script, (text) => ["echo", { text }]);
          const asked = script.spoken ? chat.sendVoice(script.message) : chat.send(script.message);
          if (script.ending === "stop") {
            await model.waitForRequest(script.message);
            await chat.ask("/stop", "Stopped");
            return {};
          }
          if (script.consumed) {
            // Turns run in order, so once a later message is answered this one's chance is over.
            await chat.ask("and then", script.reply);
            const sent = model.requests.find(({ userText }) => userText.includes(script.message));
            return { modelInput: sent?.userText };
          }
          const { text, id } = await chat.waitForMessage(undefined, { after: asked });
          const speechPrompt = model.transcriptions.at(-1)?.prompt;
          return {
            modelInput: modelInput(),
            toolInput,
            toolResult: lastToolResult(model),
            reply: text,
            replyId: String(id),
            speechPrompt,
          };
        },
      };
    },
  }));
