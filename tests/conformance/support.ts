import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  type ConformanceOptions,
  conformanceSuite,
  type TurnOutcome,
  type TurnScript,
} from "@hermes/plugin-sdk/conformance";
import { afterAll, expect, it } from "vitest";
import { callTool, type ModelMock } from "../mocks/index.ts";

/** One vitest case for each check that applies to the host. */
export function itConforms(options: ConformanceOptions): void {
  const suite = conformanceSuite(options);
  afterAll(() => suite.close());
  for (const { name, run } of suite.checks) it(name, () => expect(run()).resolves.toBeUndefined());
}

export const origin = {
  platform: "telegram",
  chat_id: "1001",
  chat_type: "dm",
  user_id: "1001",
  session_key: "agent:main:telegram:dm:1001",
  session_id: "session-1",
};

/** The hooks that `playTurn` and a command fire. */
export const PLAYED_HOOKS = [
  "pre_gateway_dispatch",
  "gateway_platform_event",
  "pre_transcription",
  "on_session_start",
  "pre_llm_call",
  "pre_tool_call",
  "post_tool_call",
  "transform_tool_result",
  "llm_execution",
  "pre_api_request",
  "on_stream_start",
  "on_stream_delta",
  "on_stream_end",
  "post_api_request",
  "api_request_error",
  "agent_loop_stopped",
  "transform_llm_output",
  "post_llm_call",
  "on_session_end",
  "pre_command",
] as const;

/** Fires a hook, and returns the verdict if there is one. */
export type Fire = (hook: string, payload: Record<string, unknown>) => Promise<unknown>;
type Verdict = {
  action?: string;
  message?: string;
  text?: string;
  context?: string;
  prompt?: string;
  args?: object;
};

let turns = 0;

/** Stands in for Hermes' agent loop, for hosts that only carry its hooks to plugins. */
export async function playTurn(
  fire: Fire,
  script: TurnScript,
  runTool?: (name: string, args: object) => Promise<string>,
): Promise<TurnOutcome> {
  const { session_id, session_key, platform } = origin;
  const ids = { session_id, turn_id: `turn-${++turns}`, model: "mock-model", platform };
  const ask = async (hook: string, payload = {}) =>
    ((await fire(hook, { ...ids, ...payload })) ?? {}) as Verdict;
  const outcome: TurnOutcome = {};

  const event = { text: script.spoken ? "" : script.message, message_id: "1", source: origin };
  const admission = await ask("pre_gateway_dispatch", { event });
  if (admission.action === "skip") return outcome;
  let user_message = admission.text ?? script.message;
  if (script.spoken) {
    const file_path = join(tmpdir(), "note.ogg");
    outcome.speechPrompt = (await ask("pre_transcription", { file_path })).prompt;
    user_message = `"${script.message}"`;
  }
  await ask("on_session_start");
  const { context = "" } = await ask("pre_llm_call", { user_message });
  const gate = await ask("llm_execution");
  if (gate.action === "block") return { reply: gate.message };
  outcome.modelInput = `${user_message}\n\n${context}`;

  if (script.toolInput !== undefined) {
    const call = { tool_name: "echo", tool_call_id: `call-${turns}` };
    const verdict = await ask("pre_tool_call", { ...call, args: { text: script.toolInput } });
    const args = { text: script.toolInput, ...verdict.args };
    if (verdict.action !== "block") outcome.toolInput = args.text;
    const status = verdict.action === "block" ? "blocked" : "ok";
    const result = script.pluginTool
      ? await runTool?.(script.pluginTool, args)
      : JSON.stringify(args);
    await ask("post_tool_call", { ...call, args, status, result });
    const shown = await fire("transform_tool_result", { ...ids, ...call, args, status, result });
    outcome.toolResult = typeof shown === "string" ? shown : result;
  }

  await ask("pre_api_request");
  if (script.ending === "error") {
    await ask("api_request_error", { status_code: 400 });
    return outcome;
  }
  await ask("on_stream_start", { iteration: 1 });
  await ask("on_stream_delta", { iteration: 1, kind: "text", delta: script.reply });
  if (script.ending === "stop") {
    await ask("agent_loop_stopped", { session_key, invalidation_reason: "stop_command" });
    await ask("on_session_end", { interrupted: true });
    return outcome;
  }
  await ask("on_stream_end", { iteration: 1, final_text: script.reply, finished: true });
  const { inputTokens: input_tokens, outputTokens: output_tokens } = script.usage;
  await ask("post_api_request", { usage: { input_tokens, output_tokens } });
  const replaced = await fire("transform_llm_output", { ...ids, response_text: script.reply });
  outcome.reply = typeof replaced === "string" ? replaced : script.reply;
  await ask("post_llm_call", { user_message, assistant_response: outcome.reply });
  await ask("on_session_end", { completed: true, interrupted: false });
  return outcome;
}

export function playReaction(fire: Fire, emoji: string): Promise<unknown> {
  const payload = { chat_id: origin.chat_id, message_id: "2", emojis: [emoji] };
  const { platform } = origin;
  return fire("gateway_platform_event", { platform, event_type: "reaction", payload });
}

export function playCommand(fire: Fire, line: string): Promise<unknown> {
  const [command, ...args] = line.slice(1).split(" ");
  return fire("pre_command", { command, args_raw: args.join(" "), surface: "gateway" });
}

/** Makes the model mock follow a script. Returns a way to read what the model was then sent. */
export function scriptModel(
  mock: ModelMock,
  { toolInput, pluginTool, reply, usage, ending }: TurnScript,
  toolFor: (input: string) => [name: string, args: unknown],
): () => string | undefined {
  let modelInput: string | undefined;
  mock.on("turn", (request) => {
    modelInput = request.userText;
    if (toolInput !== undefined && request.toolResults.length === 0) {
      if (!pluginTool) return callTool(...toolFor(toolInput));
      // Hermes 0.22 lists a plugin's tool only behind `tool_call`.
      return request.tools.includes("tool_call")
        ? callTool("tool_call", { name: pluginTool, arguments: { text: toolInput } })
        : callTool(pluginTool, { text: toolInput });
    }
    if (ending === "error") return { error: { status: 400 } };
    return {
      text: reply,
      usage: { promptTokens: usage.inputTokens, completionTokens: usage.outputTokens },
      ...(ending === "stop" && { hang: true }),
    };
  });
  return () => modelInput;
}

/** The last tool's result that the model mock was sent. */
export function lastToolResult({ requests }: ModelMock): string | undefined {
  const turn = requests.findLast(({ tools }) => tools.length > 0);
  return turn?.messages.findLast(({ role }) => role === "tool")?.text;
}
