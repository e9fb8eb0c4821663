import type { Origin, Plugin } from "@hermes/plugin-sdk";
import { createFakeHost, type FakeHost } from "@hermes/plugin-sdk/testing";
import { onTestFinished } from "vitest";
import plugin from "../src/index.ts";

export const owner: Origin = { platform: "telegram", user_id: "1", chat_id: "1" };
export const guest: Origin = { platform: "telegram", user_id: "2", chat_id: "2" };

export function open(...others: Plugin[]): FakeHost {
  const host = createFakeHost({ plugins: [plugin, ...others], owners: ["1"], origin: owner });
  onTestFinished(() => host.close());
  return host;
}

let calls = 0;

/** Plays one turn's hooks as Hermes fires them, while the clock moves. */
export class Turn {
  readonly ids;

  constructor(
    readonly host: FakeHost,
    id: string,
    origin = owner,
    root = id,
  ) {
    const caller = { ...origin, root_turn_id: root, root_session_id: "session" };
    this.ids = { turn_id: id, session_id: root === id ? "session" : `session of ${id}`, caller };
  }

  emit(hook: string, payload: object = {}) {
    return this.host.emit(hook as never, { ...this.ids, ...payload } as never);
  }

  async begin(payload = {}) {
    await this.emit("pre_llm_call", { model: "gpt-5-mini", ...payload });
    return this;
  }

  async model(seconds: number, payload = {}, hook = "post_api_request") {
    await this.host.advance(seconds);
    const call = { api_request_id: `request ${++calls}`, model: "gpt-5-mini" };
    await this.emit(hook, { ...call, ended_at: this.host.now, api_duration: seconds, ...payload });
  }

  async tool(tool_name: string, seconds: number, payload = {}) {
    await this.host.advance(seconds);
    const call = { tool_name, tool_call_id: `call ${++calls}`, duration_ms: seconds * 1000 };
    await this.emit("post_tool_call", { ...call, status: "ok", ...payload });
  }

  /** A terminal command that waits for an answer, and then runs for a second if it may. */
  async approval(seconds: number, choice: string) {
    const tool_call_id = `call ${++calls}`;
    const prompt = { surface: "gateway", pattern_key: "recursive delete", tool_call_id };
    await this.emit("pre_approval_request", prompt);
    await this.host.advance(seconds);
    await this.emit("post_approval_response", { ...prompt, choice });
    const [runs, status] = choice === "once" ? [1, "ok"] : [0, "error"];
    await this.tool("terminal", runs, {
      tool_call_id,
      status,
      duration_ms: (seconds + runs) * 1000,
    });
  }

  end(payload = {}) {
    return this.emit("on_session_end", { completed: true, ...payload });
  }
}

export async function troubledTurn(host: FakeHost, id = "troubled", origin = owner) {
  const turn = await new Turn(host, id, origin).begin();
  await turn.model(1.5);
  await turn.tool("web_extract", 12);
  await turn.tool("read_file", 0.25, { status: "error", error_type: "tool_error" });
  await turn.model(1);
  await turn.approval(4, "once");
  await turn.model(2);
  await turn.end();
}
