import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { errorMessage, isRecord, PluginError } from "@hermes/plugin-sdk";
import type { Speech } from "../options.ts";

const TIMEOUT_MS = 120_000;
const LARGEST_ANSWER_BYTES = 1024 * 1024;

export interface SpeechEndpoint {
  url: string;
  model: string;
  apiKey: string | undefined;
}

async function readTranscript({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > LARGEST_ANSWER_BYTES) throw new Error("its answer is over 1 MB");
    chunks.push(chunk);
  }
  const answer: unknown = JSON.parse(Buffer.concat(chunks).toString());
  if (isRecord(answer) && typeof answer.text === "string") return answer.text;
  throw new Error("its answer holds no text");
}

/** One call to an OpenAI-compatible `/audio/transcriptions`. */
export async function transcribe(endpoint: SpeechEndpoint, speech: Speech): Promise<string> {
  const { file, prompt, language, model = endpoint.model, signal } = speech;
  const body = new FormData();
  body.set("file", new Blob([await readFile(file)], { type: "audio/ogg" }), basename(file));
  for (const [name, value] of Object.entries({
    model,
    prompt,
    language,
    response_format: "json",
  })) {
    if (value) body.set(name, value);
  }
  try {
    const response = await fetch(`${endpoint.url}/audio/transcriptions`, {
      method: "POST",
      body,
      headers: endpoint.apiKey ? { authorization: `Bearer ${endpoint.apiKey}` } : {},
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    if (response.ok) return await readTranscript(response);
    await response.body?.cancel();
    throw new Error(`it answered ${response.status}`);
  } catch (error) {
    throw new PluginError(
      "unavailable",
      `the speech service failed (${errorMessage(error)}); check its URL and model, or type the message`,
    );
  }
}
