import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, describe, expect, it } from "vitest";
import { readFiles } from "../mocks/index.ts";
import {
  buildsForSlowSuite,
  callTool,
  type Hermes,
  needs,
  useHermes,
  users,
  waitFor,
} from "./support/index.ts";

const DATA = "plugin-data/voice-memo";
const DRAFT =
  "# A note\n## Summary\n- Topic: a\n- Key points: b\n- Next step: c\n## Actions\n- do it";
const TEN = Array.from({ length: 10 }, (_, index) => index + 1);
const INTERRUPT = { display: { busy_input_mode: "interrupt" } };

function notesWith(hermes: Hermes, text: string): string[] {
  const folder = join(hermes.home.path, DATA, "notes");
  return (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => name.endsWith(".md"))
    .map((name) => hermes.home.read(`${DATA}/notes/${name}`))
    .filter((note) => note.includes(text));
}

const memory = (hermes: Hermes) =>
  hermes.home.read("memories/MEMORY.md") + hermes.home.read("memories/USER.md");

/** Reaches for the memory tool first in every turn, and is slow enough to be interrupted. */
function preferMemory(hermes: Hermes): void {
  hermes.model.reset();
  hermes.model.on("turn", ({ tools, toolResults, userText }) => {
    if (tools.length === 0) return DRAFT;
    if (toolResults.length > 0) return { text: DRAFT, delayMs: 1500 };
    const content = `Noted: ${userText.match(/\w+ number \d+/g)?.at(-1) ?? "something"}`;
    return callTool("memory", { action: "add", target: "memory", content });
  });
}

async function aSecondApart(send: (count: number) => unknown, counts = TEN): Promise<void> {
  for (const count of counts) {
    send(count);
    await sleep(1000);
  }
}

let lastChat = -100_400;

const builds = buildsForSlowSuite();

describe.each(builds)("voice-memo in Hermes $version", (build) => {
  const settings = { glossary: ["Grafana", "Qwen"] };
  const hermes = useHermes(build, {
    plugins: ["voice-memo"],
    config: { ...INTERRUPT, plugins: { entries: { "voice-memo": { settings } } } },
  });
  let chat: ReturnType<typeof hermes.telegram.dm>;
  beforeEach(() => {
    preferMemory(hermes);
    chat = hermes.telegram.group({ id: --lastChat });
  });

  const told = (text: string) =>
    waitFor(
      () => chat.botMessages.find((it) => it.text.includes("Saved memo") && it.text.includes(text)),
      () =>
        `the note for "${text}". Got:\n${chat.botMessages.map((it) => it.text).join("\n---\n")}`,
    );

  async function expectTenNotes(word: string): Promise<void> {
    for (const count of TEN) await told(`${word} number ${count}.`);
    const counts = TEN.map((count) => notesWith(hermes, `${word} number ${count}.`).length);
    expect(counts).toEqual(TEN.map(() => 1));
    expect(notesWith(hermes, `${word} number`)).toHaveLength(10);
    expect(memory(hermes)).toBe("");
  }

  it("rewrites a typed memo, refuses the memory tool and replies with the note", async () => {
    const reply = await chat.ask("memo: water the plants", /Saved memo/);
    const [note] = notesWith(hermes, "memo: water the plants");
    expect(reply.text).toContain(note.trim());
    expect(reply.text).toContain("Check: passed");
    const turn = await hermes.model.waitForRequest(({ toolResults }) => toolResults.length > 0);
    expect(turn.userText).toContain("[voice-memo]");
    expect(turn.toolResults[0].text).toContain("Do not put it in memory");
    expect(memory(hermes)).toBe("");
    expect((await chat.ask("/memo list", /saved/)).text).toContain("A note");
  });

  it("keeps a memo from the others in its group", async () => {
    const id = (await chat.ask("memo: hide the present", /Saved memo/)).text.match(/\d+/)?.[0];
    const friend = hermes.telegram.group({ id: lastChat, user: users.friend });
    await friend.ask(`/memo discard ${id}`, /no memo \d+ here/);
    expect(notesWith(hermes, "hide the present")).toHaveLength(1);
    await chat.ask("/memo search PRESENT", /hide the present/);
    await chat.ask(`/memo discard ${id}`, /Deleted/);
  });

  it("saves ten typed memos sent a second apart", async () => {
    await aSecondApart((count) => chat.send(`memo: typed number ${count}.`));
    await expectTenNotes("typed");
  });

  it("saves ten spoken memos sent a second apart, from Hermes' own transcripts", async () => {
    await aSecondApart((count) => chat.sendVoice(`Memo, spoken number ${count}.`));
    await expectTenNotes("spoken");
    expect(hermes.model.transcriptions).toHaveLength(10);
  });

  it("puts the glossary into Hermes' speech prompt", (context) => {
    needs(context, build, "pre_transcription");
    expect(hermes.model.transcriptions.at(-1).prompt).toBe("Grafana, Qwen.");
  });

  it("saves memos sent during a long turn without disturbing it", async () => {
    let release = () => {};
    const hang = new Promise<void>((resolve) => {
      release = resolve;
    });
    hermes.model.when("long story", { text: "The end.", hang });
    chat.send("Tell a long story");
    const story = await hermes.model.waitForRequest("long story");
    for (const count of [1, 2]) {
      chat.send("memo: said twice");
      await waitFor(() => notesWith(hermes, "said twice").length === count, "the note");
    }
    chat.sendVoice("Memo, over the story.");
    await told("over the story");
    release();
    await waitFor(() => chat.botMessages.find(({ text }) => text === "The end."), "the story");
    expect(story.aborted).toBe(false);
  });

  it("takes apart texts that Hermes joined into one event", async () => {
    hermes.model.when("What time is it", "Noon.");
    chat.send("memo: joined one\nwith a second line");
    chat.send("What time is it?");
    chat.send("memo: joined two");
    await Promise.all([told("joined one\nwith a second line"), told("joined two")]);
    await waitFor(() => chat.botMessages.find(({ text }) => text === "Noon."), "the answer");
    expect(notesWith(hermes, "joined")).toHaveLength(2);
    expect(notesWith(hermes, "What time")).toEqual([]);
  });

  it("finishes a memo whose turn the provider refused", async () => {
    hermes.model.on("turn", ({ tools }) => (tools.length > 0 ? { error: { status: 400 } } : DRAFT));
    chat.send("memo: refused turn");
    expect((await told("refused turn")).text).toContain("Check: passed");
  });

  it.each(["Node", "the gateway"])("finishes a memo after %s is killed", async (victim) => {
    const text = `memo: outlives ${victim}`;
    hermes.model.on("turn", ({ tools }) => (tools.length > 0 ? { text: "#", hang: true } : DRAFT));
    chat.send(text);
    await hermes.model.waitForRequest(text);
    expect(hermes.home.read(`${DATA}/plugin-state.json`)).toContain(text);
    expect(notesWith(hermes, text)).toEqual([]);
    if (victim === "Node") process.kill(hermes.gateway.nodeProcesses()[0].pid, "SIGKILL");
    else await hermes.gateway.kill().then(() => hermes.gateway.start());
    await told(text);
    expect(notesWith(hermes, text)).toHaveLength(1);
  });

  it("leaves the memory tool to other messages", async () => {
    chat.send("Memory test: ordinary number 1");
    await waitFor(() => memory(hermes).includes("ordinary number 1"), "the memory write");
    expect(notesWith(hermes, "ordinary")).toEqual([]);
  });
});

describe.each(builds)("voice-memo with an endpoint in Hermes $version", (build) => {
  const hermes = useHermes(build, {
    plugins: ["voice-memo"],
    config: { ...INTERRUPT, unauthorized_dm_behavior: "pair" },
    prepare({ home, model }) {
      const settings = { stt_url: model.url, stt_model: "early", glossary: ["Qwen"] };
      home.configure({ plugins: { entries: { "voice-memo": { settings } } } });
    },
  });

  it("transcribes early only where the gateway can wait, and never for a stranger", async () => {
    preferMemory(hermes);
    const isPatient = build.has("post_gateway_admission");
    hermes.telegram.dm(users.stranger).sendVoice("Memo, from a stranger.");
    const chat = hermes.telegram.dm();
    const counts = [1, 2, 3];
    await aSecondApart((count) => chat.sendVoice(`Memo, early number ${count}.`), counts);
    await waitFor(() => notesWith(hermes, "early number").length === 3, "the notes");
    const heard = hermes.model.transcriptions.map(({ model, prompt }) => [model, prompt]);
    expect(heard).toEqual(
      counts.map(() => (isPatient ? ["early", "Qwen."] : ["whisper-1", undefined])),
    );
    expect(notesWith(hermes, "stranger")).toEqual([]);
    expect(memory(hermes)).toBe("");
  });
});

describe.each(builds)("Hermes $version without voice-memo", (build) => {
  const hermes = useHermes(build, { config: INTERRUPT });

  it("puts the same memos into memory, and writes no note", async () => {
    preferMemory(hermes);
    const chat = hermes.telegram.dm();
    await aSecondApart((count) => chat.send(`memo: typed number ${count}.`));
    await waitFor(() => memory(hermes).includes("typed number"), "a memory write");
    const holders = [...readFiles(hermes.home.path, (file) => file.endsWith(".md"))]
      .filter(([, bytes]) => bytes.includes("typed number"))
      .map(([file]) => file);
    expect(holders).toEqual([join("memories", "MEMORY.md")]);
  });
});
