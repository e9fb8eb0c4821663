// Sends synthesised voice notes through the built plugin and a real Whisper, and reports the result.
import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { createFakeHost } from "../../packages/plugin-sdk/dist/testing/index.js";
import voiceMemo from "../../packages/voice-memo/dist/index.js";
import { glossary, utterances } from "./utterances.mjs";

const here = fileURLToPath(new URL(".", import.meta.url));
const cache = process.env.SPEECH_CACHE ?? join(here, "..", "..", ".cache", "speech");
const python = join(cache, "venv", "bin", "python");
const env = { ...process.env, OMP_NUM_THREADS: "1", OPENBLAS_NUM_THREADS: "1" };
const options = { env, stdio: ["pipe", 2, 2] };

function prepare() {
  try {
    execFileSync("espeak-ng", ["--version"]);
  } catch {
    throw new Error("The Korean utterances need espeak-ng; install it and run this again.");
  }
  mkdirSync(cache, { recursive: true });
  if (!existsSync(python)) execFileSync("python3", ["-m", "venv", join(cache, "venv")], options);
  execFileSync(python, ["-m", "pip", "install", "-qr", join(here, "requirements.txt")], options);
  const input = JSON.stringify(utterances);
  execFileSync(python, [join(here, "synthesise.py"), cache], { ...options, input });
}

/** The server remembers its answer, so on a busy machine the plugin still meets its deadline. */
async function transcribe(file, { stt_url, stt_language, glossary }) {
  const body = new FormData();
  body.set("file", new Blob([readFileSync(file)]), "audio.ogg");
  body.set("language", stt_language);
  if (glossary.length > 0) body.set("prompt", `${glossary.join(", ")}.`);
  const response = await fetch(`${stt_url}/audio/transcriptions`, { method: "POST", body });
  return (await response.json()).text.trim();
}

async function hear(utterance, port, withGlossary) {
  const settings = {
    stt_url: `http://127.0.0.1:${port}/v1`,
    stt_language: utterance.language,
    glossary: withGlossary ? glossary : [],
  };
  const host = createFakeHost({
    plugins: [voiceMemo],
    features: ["resident", "patient_dispatch"],
    settings: { "voice-memo": settings },
    origin: { platform: "telegram", chat_id: "1" },
  });
  const media_urls = [join(cache, "audio", `${utterance.id}.ogg`)];
  const heard = await transcribe(media_urls[0], settings);
  await host.decide("pre_gateway_dispatch", { event: { message_type: "voice", media_urls } });
  const notes = join(host.dataDir("voice-memo"), "notes");
  const saved = existsSync(notes) && readdirSync(notes).length === 1;
  await host.close();
  const failure = host.sent.find(({ text }) => text.includes("could not transcribe"));
  if (failure) throw new Error(failure.text);
  const { set, language, voice, memo, text } = utterance;
  return { set, language, voice, memo, text, glossary: withGlossary, heard, saved };
}

const has = (text, term) => new RegExp(`\\b${term}\\b`, "i").test(text);
const share = (rows, test) => `${rows.filter(test).length}/${rows.length}`;

function summarise(results) {
  const groups = new Map();
  for (const row of results) {
    const key = `${row.language} ${row.set} ${row.glossary ? "with" : "without"} glossary`;
    groups.set(key, [...(groups.get(key) ?? []), row]);
  }
  const table = [...groups].map(([key, rows]) => {
    const terms = rows.flatMap(({ text, heard }) =>
      glossary.filter((term) => has(text, term)).map((term) => has(heard, term)),
    );
    const saved = (memo) =>
      share(
        rows.filter((row) => row.memo === memo),
        (row) => row.saved,
      );
    const wrong = share(terms, (found) => !found);
    return [
      key,
      { "memos saved": saved(true), "false triggers": saved(false), "term errors": wrong },
    ];
  });
  console.table(Object.fromEntries(table));
  for (const { memo, saved, text, heard, glossary } of results) {
    if (memo === saved) continue;
    console.log(
      `${memo ? "missed" : "false"}${glossary ? " (glossary)" : ""}: ${text} -> ${heard}`,
    );
  }
}

prepare();
const server = spawn(python, [join(here, "server.py"), cache], {
  env,
  stdio: ["ignore", "pipe", 2],
});
try {
  const { value: port } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
  if (!port) throw new Error("The speech server did not start; its error is above.");
  const results = [];
  for (const [index, utterance] of utterances.entries()) {
    process.stderr.write(`${index + 1}/${utterances.length}\r`);
    for (const withGlossary of [false, true])
      results.push(await hear(utterance, port, withGlossary));
  }
  const lines = results.map((row) => `${JSON.stringify(row)}\n`).join("");
  writeFileSync(join(here, "results.jsonl"), lines);
  summarise(results);
} finally {
  server.kill();
}
