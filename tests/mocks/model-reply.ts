import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { sendJson } from "./http.ts";
import type { ModelRequest, Usage } from "./model-request.ts";

export interface Reply {
  text?: string;
  /** Sent as the text, in JSON. */
  json?: unknown;
  toolCalls?: { name: string; args: unknown }[];
  /** The reply is truncated, or refused. */
  finishReason?: "length" | "content_filter";
  /** By default, about one token for four characters and nothing cached. */
  usage?: Partial<Usage>;
  error?: { status: number; message?: string; code?: string; headers?: Record<string, string> };
  /** The wait before the first byte. */
  delayMs?: number;
  /** The wait between words of a stream. */
  chunkDelayMs?: number;
  /** Streams the text, then holds the answer open: for good, or until the promise settles. */
  hang?: true | Promise<unknown>;
  /** Streams the text, then cuts the connection. */
  disconnect?: true;
}

let nextId = 1;

export function sendError(response: ServerResponse, error: NonNullable<Reply["error"]>): void {
  const { status, message = `Scripted error ${status}`, code = null, headers } = error;
  // Hermes reads a wait of zero as none given, and then backs off for seconds.
  const retry = status === 429 ? { "retry-after": "1" } : undefined;
  const body = { error: { message, type: "mock_error", code } };
  sendJson(response, status, body, { ...retry, ...headers });
}

export async function sendReply(
  request: ModelRequest,
  reply: Reply,
  response: ServerResponse,
): Promise<void> {
  if (reply.delayMs) await sleep(reply.delayMs);
  request.status = reply.error?.status ?? 200;
  if (reply.error) return sendError(response, reply.error);

  const text = reply.json === undefined ? (reply.text ?? "") : JSON.stringify(reply.json);
  const calls = reply.toolCalls?.map(({ name, args }, index) => ({
    index,
    id: `call_${nextId++}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  const head = {
    id: `chatcmpl-${nextId++}`,
    created: Math.floor(Date.now() / 1000),
    model: request.model,
  };
  const finish_reason = reply.finishReason ?? (calls?.length ? "tool_calls" : "stop");
  const emit = (fields: object) => {
    const chunk = { ...head, object: "chat.completion.chunk", ...fields };
    response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  };
  const emitDelta = (delta: object, finish: string | null = null) =>
    emit({ choices: [{ index: 0, delta, finish_reason: finish }] });

  if (request.stream) {
    response.writeHead(200, { "content-type": "text/event-stream" });
    emitDelta({ role: "assistant", content: "" });
    for (const content of text.match(/\s*\S+|\s+/g) ?? []) {
      if (request.aborted) return;
      emitDelta({ content });
      if (reply.chunkDelayMs) await sleep(reply.chunkDelayMs);
    }
  }
  if (reply.hang === true) return;
  await reply.hang;
  if (request.aborted) return;
  if (reply.disconnect) return void response.socket?.end();

  const serveUsage = () => {
    request.usage = usageOf(request, text + JSON.stringify(calls ?? ""), reply.usage);
    return toWireUsage(request.usage);
  };
  if (!request.stream) {
    const message = { role: "assistant", content: text || null, tool_calls: calls };
    const choices = [{ index: 0, message, finish_reason }];
    const body = { ...head, object: "chat.completion", choices, usage: serveUsage() };
    return sendJson(response, 200, body);
  }
  for (const call of calls ?? []) emitDelta({ tool_calls: [call] });
  emitDelta({}, finish_reason);
  const options = request.body.stream_options as { include_usage?: boolean } | undefined;
  if (options?.include_usage) emit({ choices: [], usage: serveUsage() });
  response.end("data: [DONE]\n\n");
}

function usageOf(request: ModelRequest, output: string, scripted: Partial<Usage> = {}): Usage {
  const { cachedTokens = 0, reasoningTokens = 0 } = scripted;
  const tokens = (text: string) => Math.ceil(text.length / 4);
  return {
    promptTokens: cachedTokens + tokens(request.messages.map(({ text }) => text).join("")),
    completionTokens: reasoningTokens + tokens(output),
    cachedTokens,
    reasoningTokens,
    ...scripted,
  };
}

const toWireUsage = (usage: Usage) => ({
  prompt_tokens: usage.promptTokens,
  completion_tokens: usage.completionTokens,
  total_tokens: usage.promptTokens + usage.completionTokens,
  cost: usage.cost,
  prompt_tokens_details: { cached_tokens: usage.cachedTokens },
  completion_tokens_details: { reasoning_tokens: usage.reasoningTokens },
});
