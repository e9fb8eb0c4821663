import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createFakeHost, type FakeHostOptions } from "@hermes/plugin-sdk/testing";
import voiceMemo from "@hermes/voice-memo";
import { onTestFinished } from "vitest";
import { withUserInput } from "../../host-hermes/src/user-input.ts";

export const ORIGIN = { platform: "telegram", chat_id: "7", user_id: "7" };
export const DRAFT = `# Call Sam about rent
## Summary
- Topic: Rent
- **Key points**: The rent goes up in March
* **Next step:** Call Sam
## Actions
- Call Sam by Friday`;

/** One chat with the plugin, in the order of hooks that Hermes follows. */
export function open(settings: object = {}, options: Partial<FakeHostOptions> = {}) {
  const host = createFakeHost({
    plugins: [voiceMemo],
    settings: { "voice-memo": settings },
    origin: ORIGIN,
    ...options,
  });
  onTestFinished(() => host.close());
  const data = host.dataDir("voice-memo");
  const folder = join(data, "notes");
  let turns = 0;
  const ids = () => ({ session_id: "s", turn_id: `t${turns}` });
  const names = () => (existsSync(folder) ? readdirSync(folder).sort() : []);
  const chat = {
    host,
    data,
    folder,
    names,
    ids,
    said: (user_message: string) => withUserInput({ ...ids(), user_message }),
    notes: () => names().map((name) => readFileSync(join(folder, name), "utf8")),
    stored: () => readFileSync(join(data, "plugin-state.json"), "utf8"),
    sent: () => host.sent.map(({ text }) => text),
    arrive: (text: string, event: object = {}, mid_turn?: boolean) =>
      host.decide("pre_gateway_dispatch", {
        mid_turn,
        event: { text, message_type: "text", message_id: host.nextMessageId(), ...event },
      }),
    begin(user_message: string, more: object = {}) {
      turns++;
      return host.decide("pre_llm_call", {
        ...chat.said(user_message),
        platform: "telegram",
        ...more,
      });
    },
    useMemory: () => host.decide("pre_tool_call", { ...ids(), tool_name: "memory" }),
    end: (interrupted = false) => host.emit("on_session_end", { ...ids(), interrupted }),
    async reply(response_text: string) {
      const shown = await host.decide("transform_llm_output", { session_id: "s", response_text });
      await chat.end();
      return shown;
    },
    /** Types a message and starts its turn. */
    async type(text: string) {
      const verdict = await chat.arrive(text);
      return chat.begin(verdict?.action === "rewrite" ? verdict.text : text);
    },
  };
  return chat;
}
