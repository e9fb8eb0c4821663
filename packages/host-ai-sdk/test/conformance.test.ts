import { createHost, declaration } from "@hermes/host-ai-sdk";
import { stepCountIs, streamText, tool } from "ai";
import { describe } from "vitest";
import * as z from "zod";
import { itConforms, lastToolResult, scriptModel } from "../../../tests/conformance/support.ts";
import { startWorld } from "./support.ts";

describe("the AI SDK host", () =>
  itConforms({
    declaration,
    actions: true,
    async start({ plugin, settings, secrets, sideAnswer }) {
      const { mock, home, model, dispose } = await startWorld();
      const options = { plugins: [plugin], settings: { [plugin.name]: settings }, secrets };
      const host = createHost({ ...options, home, model, log: () => {} });
      mock.on("structured", () => sideAnswer);
      return {
        home,
        dispose,
        stop: () => host.close(),
        command: async (line) => (await host.command(line)) ?? "",
        async turn(script) {
          const modelInput = scriptModel(mock, script, (text) => ["echo", { text }]);
          let toolInput;
          const echo = tool({
            inputSchema: z.object({ text: z.string() }),
            execute: ({ text }) => (toolInput = text),
          });
          const stopper = new AbortController();
          const result = streamText({
            model: host.model(model),
            tools: host.tools({ echo }),
            prompt: script.message,
            stopWhen: stepCountIs(3),
            abortSignal: stopper.signal,
            onError: () => {},
          });
          if (script.ending === "stop")
            void mock.waitForRequest(script.message).then(() => stopper.abort());
          let reply = "";
          for await (const text of result.textStream) reply += text;
          return { modelInput: modelInput(), toolInput, toolResult: lastToolResult(mock), reply };
        },
      };
    },
  }));
