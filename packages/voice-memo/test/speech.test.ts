import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { settingsSchema } from "../src/settings.ts";
import { transcribe } from "../src/speech.ts";
import { open } from "./support.ts";

type Respond = (response: ServerResponse, audio: string) => unknown;
const echo: Respond = (response, text) => response.end(JSON.stringify({ text }));

/** A chat whose endpoint "hears" the bytes of the recording. */
async function withEndpoint(respond = echo, { path = "", patient = true, ...settings } = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { headers, url } = request;
    const body = Buffer.concat(await request.toArray());
    const { file, ...fields } = Object.fromEntries(
      await new Response(body, { headers }).formData(),
    );
    requests.push({ url, key: headers.authorization, name: file.name, ...fields });
    respond(response, await file.text());
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const stt_url = `http://127.0.0.1:${server.address().port}${path}`;
  const chat = open(
    { stt_url, ...settings },
    {
      features: patient ? ["resident", "patient_dispatch"] : ["resident"],
      secrets: { VOICE_MEMO_STT_KEY: "k" },
    },
  );
  const recording = (audio: string, index = 0) => {
    const file = join(chat.host.home, `${index}.oga`);
    writeFileSync(file, audio);
    return file;
  };
  const speak = (...clips: string[]) =>
    chat.arrive("", { message_type: "voice", media_urls: clips.map(recording) });
  return { ...chat, requests, speak, recording, server, stt_url };
}

const common = {
  key: "Bearer k",
  name: "audio.ogg",
  response_format: "json",
  prompt: "Qwen, Zod.",
};

describe("early transcription", () => {
  it.each([
    ["", { url: "/inference", language: "auto" }],
    ["/v1/", { url: "/v1/audio/transcriptions", model: "whisper-1" }],
    ["/x/audio/transcriptions", { url: "/x/audio/transcriptions", model: "whisper-1" }],
  ])("speaks the right API at %j, with the glossary", async (path, request) => {
    const chat = await withEndpoint(echo, { path, glossary: ["Qwen", "Zod"] });
    expect(await chat.speak(" Memo, one\n two\n")).toMatchObject({ action: "skip" });
    expect(chat.requests).toEqual([{ ...common, ...request }]);
    expect(chat.notes()).toEqual([expect.stringContaining("\nMemo, one two\n")]);
  });

  it("hears every attachment", async () => {
    const chat = await withEndpoint();
    await chat.speak("Memo, one", "and more", "Memo, two");
    expect(chat.notes()).toEqual([
      expect.stringContaining("Memo, one\n\nand more"),
      expect.stringContaining("Memo, two"),
    ]);
  });

  it("passes other speech untouched", async () => {
    const chat = await withEndpoint();
    expect(await chat.speak("Memory is low")).toBeUndefined();
    expect([chat.sent(), chat.notes()]).toEqual([[], []]);
  });

  it("is left out where waiting would stall the host", async () => {
    const chat = await withEndpoint(echo, { patient: false });
    expect(await chat.speak("Memo, one")).toBeUndefined();
    expect(chat.requests).toEqual([]);
  });

  it.each<[string, Respond, object?]>([
    ["No words were heard", (response) => echo(response, " [BLANK_AUDIO]\n")],
    ["--convert", (response) => response.writeHead(400).end("bad audio")],
    ["VOICE_MEMO_STT_KEY", (response) => response.writeHead(401).end()],
    ["answered 307", (response) => response.writeHead(307, { location: "/other" }).end()],
    ["sent no transcript", (response) => response.end("<html>")],
    ["over 1 MB", (response) => echo(response, "x".repeat(2_000_000))],
    ["cannot reach", (response) => response.destroy()],
    ["max_audio_mb", echo, { max_audio_mb: 0.000_001 }],
  ])(
    "says %j, and the host's own transcript still saves the memo",
    async (text, respond, settings) => {
      const chat = await withEndpoint(respond, settings);
      expect(await chat.speak("Memo, one")).toBeUndefined();
      expect(chat.sent()).toEqual([expect.stringContaining(text)]);
      expect(chat.requests).toHaveLength(settings ? 0 : 1);
      await chat.begin('"Memo, one"');
      await chat.end();
      expect(chat.notes()).toHaveLength(1);
    },
  );

  it("gives up on a server that does not answer", async () => {
    const patience = new AbortController();
    const { recording, stt_url } = await withEndpoint(() => patience.abort());
    const settings = settingsSchema.parse({ stt_url });
    await expect(transcribe(recording("x"), settings, undefined, patience.signal)).rejects.toThrow(
      "too slow",
    );
  });
});

it("adds the glossary to the host's own speech prompt, and otherwise leaves it alone", async () => {
  const payload = { prompt: "Hello." };
  expect(await open({ glossary: ["Qwen"] }).host.decide("pre_transcription", payload)).toEqual({
    prompt: "Hello. Qwen.",
  });
  expect(await open().host.decide("pre_transcription", payload)).toBeUndefined();
});
