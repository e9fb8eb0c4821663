import { readFile, stat } from "node:fs/promises";
import { extname } from "node:path";
import { errorMessage, isPluginError, isRecord, PluginError } from "@hermes/plugin-sdk";
import { storageError } from "@hermes/plugin-sdk/storage";
import type { Settings } from "./settings.ts";

const LARGEST_ANSWER_BYTES = 1024 * 1024;
const MEGABYTE = 1_000_000;

/** The glossary as a speech prompt, after any prompt that the host has already. */
export function speechPrompt(glossary: readonly string[], earlier = ""): string {
  return glossary.length === 0 ? earlier : `${earlier} ${glossary.join(", ")}.`.trim();
}

function endpointOf({ stt_url, stt_api }: Settings): { url: URL; isOpenAi: boolean } {
  const url = new URL(stt_url);
  const path = url.pathname.replace(/\/+$/, "");
  const isComplete = path.endsWith("/audio/transcriptions");
  const isOpenAi = stt_api === "auto" ? isComplete || /\/v\d+$/.test(path) : stt_api === "openai";
  if (isOpenAi) url.pathname = isComplete ? path : `${path || "/v1"}/audio/transcriptions`;
  else url.pathname = path || "/inference";
  return { url, isOpenAi };
}

async function readAudio(file: string, largestMb: number): Promise<Blob> {
  try {
    const found = await stat(file);
    if (!found.isFile()) throw new PluginError("storage", `${file} is not an audio file`);
    if (found.size > largestMb * MEGABYTE) {
      throw new PluginError(
        "refused",
        `the recording is over the limit of ${largestMb} MB; send a shorter one or raise max_audio_mb`,
      );
    }
    return new Blob([await readFile(file)]);
  } catch (error) {
    throw storageError("read", file, error);
  }
}

async function readTranscript({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > LARGEST_ANSWER_BYTES) {
      throw new PluginError(
        "invalid_reply",
        "the speech server's answer is over 1 MB; check stt_url",
      );
    }
    chunks.push(chunk);
  }
  const answer: unknown = await new Response(Buffer.concat(chunks)).json().catch(() => undefined);
  if (!isRecord(answer) || typeof answer.text !== "string") {
    throw new PluginError("invalid_reply", "the speech server sent no transcript; check stt_url");
  }
  // whisper.cpp ends each segment with a line break.
  return answer.text
    .split("\n")
    .map((segment) => segment.trim())
    .join(" ")
    .trim();
}

function adviceFor(status: number, isOpenAi: boolean): string {
  if (status === 401 || status === 403) return "check the VOICE_MEMO_STT_KEY secret";
  if (status === 413) return "the recording is too large for it";
  if (status === 404 || status < 400) return "check stt_url";
  if (isOpenAi) return "check stt_model and the server's log";
  return "whisper.cpp reads Ogg Opus only when started with --convert and with ffmpeg installed";
}

/** Sends one recording to the endpoint. Rejects with the cause and the fix. */
export async function transcribe(
  file: string,
  settings: Settings,
  key: string | undefined,
  signal: AbortSignal,
): Promise<string> {
  const { url, isOpenAi } = endpointOf(settings);
  const form = new FormData();
  // OpenAI goes by the extension, and does not list Telegram's .oga.
  const extension = extname(file).replace(/^(\.oga|\.opus|)$/i, ".ogg");
  form.set("file", await readAudio(file, settings.max_audio_mb), `audio${extension}`);
  form.set("response_format", "json");
  if (isOpenAi) form.set("model", settings.stt_model);
  // Unless it is told "auto", whisper.cpp assumes English.
  if (!isOpenAi || settings.stt_language !== "auto") form.set("language", settings.stt_language);
  if (settings.glossary.length > 0) form.set("prompt", speechPrompt(settings.glossary));
  try {
    const response = await fetch(url, {
      method: "POST",
      body: form,
      headers: key ? { authorization: `Bearer ${key}` } : {},
      // The audio goes to the configured address and nowhere else.
      redirect: "manual",
      signal,
    });
    if (response.ok) return await readTranscript(response);
    await response.body?.cancel();
    const advice = adviceFor(response.status, isOpenAi);
    throw new PluginError("refused", `the speech server answered ${response.status}; ${advice}`);
  } catch (error) {
    if (isPluginError(error)) throw error;
    if (signal.aborted) {
      throw new PluginError("timeout", "the speech server was too slow; use a smaller model");
    }
    // Only a network failure has a cause. Any other message may quote the key.
    const cause = error instanceof Error && error.cause ? ` (${errorMessage(error.cause)})` : "";
    throw new PluginError(
      "unavailable",
      `cannot reach the speech server${cause}; start it, or check stt_url and its key`,
    );
  }
}
