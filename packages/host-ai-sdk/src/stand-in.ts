// What the AI SDK is given in place of a provider's answer, when a plugin blocks the call.
import { simulateReadableStream } from "ai";
import type { Ending, Generated, Streamed, StreamPart } from "./provider.ts";

const UNBILLED: Ending = {
  finishReason: { unified: "stop", raw: undefined },
  usage: {
    inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
    outputTokens: { total: 0, text: 0, reasoning: 0 },
  },
};

export function generatedReply(text: string): Generated {
  return { ...UNBILLED, content: [{ type: "text", text }], warnings: [] };
}

export function streamedReply(delta: string): Streamed {
  const id = "plugin-reply";
  const chunks: StreamPart[] = [
    { type: "stream-start", warnings: [] },
    { type: "text-start", id },
    { type: "text-delta", id, delta },
    { type: "text-end", id },
    { type: "finish", ...UNBILLED },
  ];
  return {
    stream: simulateReadableStream({ chunks, initialDelayInMs: null, chunkDelayInMs: null }),
  };
}
