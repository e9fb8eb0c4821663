import { randomUUID } from "node:crypto";
import { EmbeddedHost } from "@hermes/plugin-sdk/host";

export const declaration = {
  name: "my-agent",
  hooks: [
    "on_session_start",
    "pre_llm_call",
    "pre_tool_call",
    "post_tool_call",
    "transform_llm_output",
    "post_llm_call",
    "on_session_end",
    "agent_loop_stopped",
    "pre_command",
  ],
  services: ["skills"],
  features: [],
};

export function createAgent(options) {
  const host = new EmbeddedHost(declaration, options);
  const origin = { platform: "my-agent", session_id: randomUUID() };
  let turns = 0;
  return {
    close: () => host.close(),
    command: async (line) => (await host.command(line, { origin }))?.parts.join("\n\n"),
    // `think` is your model loop. It runs each tool through `turn.tool`.
    async ask(message, think, signal) {
      const turn = host.turn({ origin });
      try {
        const context = await turn.begin(message, { isFirst: turns++ === 0 });
        const input = context ? `${message}\n\n${context}` : message;
        return await turn.finish(await think(input, turn));
      } catch (error) {
        if (signal?.aborted) turn.stop();
        else turn.fail();
        throw error;
      }
    },
  };
}
