import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createManualClock, Dispatcher } from "@hermes/plugin-sdk/host";
import voiceMemo from "@hermes/voice-memo";
import { describe, expect, it } from "vitest";
import { parseDraft } from "../src/draft.ts";
import { presetNamed } from "../src/presets.ts";
import { DRAFT, ORIGIN, open } from "./support.ts";

const MEMO = "memo: call Sam by Friday, the rent goes up in March";
const SKIP = { action: "skip" };
const voice = { message_type: "voice", media_urls: ["/voice.ogg"] };

describe("a memo's own turn", () => {
  it("gives the note that the README shows, and keeps memory out", async () => {
    const chat = open();
    const verdict = await chat.arrive(MEMO);
    expect(verdict).toEqual({ action: "rewrite", text: expect.stringMatching(/^\[voice-memo\] /) });
    expect(verdict.text.endsWith(`\n\n${MEMO}`)).toBe(true);
    expect(chat.stored()).toContain(MEMO);
    await chat.begin(verdict.text);
    expect(await chat.useMemory()).toMatchObject({ action: "block" });
    const reply = await chat.reply(`Sure!\n${DRAFT}\n## Transcript\n- made up`);
    expect(readFileSync(new URL("../README.md", import.meta.url), "utf8")).toContain(
      reply.replace(chat.host.home, "/home/you/.hermes"),
    );
    expect(chat.names()).toEqual(["2026-01-15-1200-call-sam-about-rent.md"]);
    expect(reply).toContain(chat.notes()[0]);
    await chat.host.advance(600);
    expect([chat.sent(), chat.host.modelRequests, chat.host.problems]).toEqual([[], [], []]);
    expect(chat.stored()).not.toContain("Friday");
    expect(existsSync(join(chat.data, ".resume"))).toBe(false);
  });

  it("works on the host's transcript, in Korean, with its caption", async () => {
    const chat = open();
    expect(await chat.arrive("급함", voice)).toBeUndefined();
    expect((await chat.begin('"메모. 내일 회의"\n\n급함')).context).toContain("## 정리");
    const draft = "# 회의\n## 정리\n- 주제: 회의\n- 핵심: 내일\n- 다음 단계: 참석\n## 할 일";
    expect(await chat.reply(draft)).toContain("Check: passed");
    expect(chat.notes()[0]).toContain("## 원문\n\n메모. 내일 회의\n\n급함\n");
  });

  it("adds the recording to a memo typed as its caption", async () => {
    const chat = open();
    const event = { ...voice, message_id: "5" };
    const { text } = await chat.arrive("memo:", event, true);
    expect(await chat.arrive(text, event)).toBeUndefined();
    await chat.begin(`"Buy milk."\n\n${text}`);
    await chat.reply(DRAFT);
    expect(chat.notes()).toEqual([expect.stringContaining("memo:\n\nBuy milk.")]);
  });

  it("leaves other messages alone, and stores nothing of them", async () => {
    const chat = open();
    for (const text of ["Memory is low", '"메모. 회의"', "Memo, call Sam", "/memo: x"]) {
      expect(await chat.arrive(text)).toBeUndefined();
      if (text.startsWith("/")) continue;
      expect(await chat.begin(text)).toBeUndefined();
      expect(await chat.useMemory()).toBeUndefined();
      expect(await chat.reply("Hello")).toBeUndefined();
    }
    for (const more of [{ platform: "subagent" }, { parent_session_id: "s" }]) {
      expect(await chat.begin(MEMO, more)).toBeUndefined();
    }
    expect(await chat.begin('"Memo, in a terminal"', { platform: "cli" })).toBeUndefined();
    expect(existsSync(chat.data)).toBe(false);
  });

  it("repairs a faulty draft once, and saves the better one", async () => {
    const chat = open();
    await chat.type(MEMO);
    chat.host.answerWith("## Summary\n- Topic: Rent\n## Actions");
    expect(await chat.reply("## Summary")).toContain("missing items: Key points, Next step");
    expect(chat.host.modelRequests).toMatchObject([
      { input: MEMO, instructions: expect.stringContaining("empty section: Summary") },
    ]);
  });
});

describe("a memo is saved and told once", () => {
  type Chat = ReturnType<typeof open>;
  const failed = async (chat: Chat, error: object, seconds: number) => {
    await chat.host.emit("api_request_error", { ...chat.ids(), ...error });
    await chat.host.advance(seconds);
  };

  it.each<[string, (chat: Chat) => Promise<unknown>]>([
    ["is interrupted", (chat) => chat.end(true)],
    ["is refused", (chat) => failed(chat, { retryable: false }, 5)],
    ["runs out of retries", (chat) => failed(chat, { retry_count: 2, max_retries: 3 }, 5)],
    ["goes silent", (chat) => chat.host.advance(120)],
    ["gives way to the next", (chat) => chat.begin("hello")],
    ["dies with the process", (chat) => chat.host.restart()],
  ])("when its turn %s", async (_, mishap) => {
    const chat = open();
    await chat.type(MEMO);
    expect(existsSync(join(chat.data, ".resume"))).toBe(true);
    chat.host.answerWith(DRAFT);
    await mishap(chat);
    expect(chat.sent()).toEqual([expect.stringContaining("Check: passed")]);
    await chat.host.restart();
    await chat.host.advance(600);
    expect(chat.notes()).toEqual([expect.stringContaining(MEMO)]);
    expect(chat.host.sent).toMatchObject([{ to: { chat_id: "7" }, replyTo: "101" }]);
    expect(chat.host.problems).toEqual([]);
  });

  it("when the model disobeys", async () => {
    const chat = open();
    await chat.type(MEMO);
    chat.host.answerWith(DRAFT);
    expect(await chat.reply("I will remember that!")).toContain("**Topic:** Rent");
    expect(chat.sent()).toEqual([]);
  });

  it("when the model is too slow for the reply", async () => {
    const chat = open();
    const clock = createManualClock(chat.host.now);
    const sent: string[] = [];
    let answer: (text: string) => void;
    // The fake host's clock waits for idle plugins, and this one must be caught mid-call.
    const dispatcher = new Dispatcher({
      name: "slow",
      home: join(chat.host.home, "slow"),
      clock,
      services: {
        model: () =>
          new Promise((resolve) => {
            answer = resolve;
          }),
        send: async ({ text }) => ({ message_ids: [String(sent.push(text))] }),
      },
    });
    dispatcher.load(voiceMemo);
    await dispatcher.decide("pre_llm_call", { user_message: MEMO }, { origin: ORIGIN });
    const reply = dispatcher.decide("transform_llm_output", { response_text: "Noted." });
    await expect.poll(() => answer, { timeout: 20_000 }).toBeDefined();
    await clock.moveTo(clock.now() + 20, async () => {});
    expect(await reply).toBe("Memo 1 is stored, and its note is being written.");
    answer(DRAFT);
    await dispatcher.idle();
    await dispatcher.close();
    expect(sent).toEqual([expect.stringContaining("Check: passed")]);
  });

  it("when the host did not take the reply", async () => {
    const chat = open();
    await chat.type(MEMO);
    const payload = { session_id: "s", response_text: DRAFT };
    await chat.host.decide("transform_llm_output", payload, {
      acknowledged: Promise.resolve(false),
    });
    await expect
      .poll(chat.sent, { timeout: 20_000 })
      .toEqual([expect.stringContaining("Saved memo 1")]);
  });

  it("when the reply with the note is dropped by an interruption", async () => {
    const chat = open();
    await chat.type(MEMO);
    await chat.host.decide("transform_llm_output", { session_id: "s", response_text: DRAFT });
    await chat.end(true);
    expect(chat.sent()).toEqual([expect.stringContaining("Saved memo 1")]);
  });

  it("when the verdict came too late and the message became a turn", async () => {
    const chat = open();
    const event = { text: MEMO, message_id: "1" };
    await chat.host.decide(
      "pre_gateway_dispatch",
      { event },
      { acknowledged: Promise.resolve(false) },
    );
    await chat.begin(MEMO);
    await chat.reply(DRAFT);
    expect(chat.notes()).toHaveLength(1);
  });

  it("when the process died between the note and its record", async () => {
    const chat = open();
    await chat.type(MEMO);
    const before = JSON.parse(chat.stored());
    await chat.reply(DRAFT);
    before.data.memos[0].draft = parseDraft(DRAFT, presetNamed({}, "en"));
    writeFileSync(join(chat.data, "plugin-state.json"), JSON.stringify(before));
    await chat.host.restart();
    expect([chat.notes().length, chat.sent().length]).toEqual([1, 1]);
  });

  it("and memory stays out of a turn that outlives the process, or is resumed", async () => {
    const chat = open();
    await chat.type(MEMO);
    await chat.host.restart();
    expect(await chat.useMemory()).toMatchObject({ action: "block" });
    await chat.begin("[System note: The previous turn was interrupted by a gateway restart.]");
    expect(await chat.useMemory()).toMatchObject({ action: "block" });
    await chat.begin("Remember that I like tea.");
    expect(await chat.useMemory()).toBeUndefined();
  });
});

describe("memos sent mid-turn", () => {
  it("count by message id, not by text", async () => {
    const chat = open();
    chat.host.answerWith(DRAFT, DRAFT);
    for (const message_id of ["1", "1", "2"]) {
      expect(await chat.arrive(MEMO, { message_id }, true)).toMatchObject(SKIP);
    }
    const stem = "2026-01-15-1200-call-sam-about-rent";
    expect(chat.names()).toEqual([`${stem}-2.md`, `${stem}.md`]);
    expect(chat.sent()).toHaveLength(2);
  });

  it("are taken from the host's transcript before they can interrupt anything", async () => {
    const chat = open();
    const offer = (message_id: string, transcripts?: string[]) =>
      chat.host.decide("pre_gateway_dispatch", {
        mid_turn: true,
        transcripts,
        event: { ...voice, message_id },
      });
    expect(await offer("1")).toBeUndefined();
    expect(await offer("1", ["Memo, one."])).toMatchObject(SKIP);
    expect(await offer("2", ["Memory is low."])).toBeUndefined();
    expect(await offer("3", [""])).toBeUndefined();
    expect(chat.notes()).toEqual([expect.stringContaining("Memo, one.")]);
  });

  it.each(["memo:", "memo: rent"])(
    "are one memo when the caption is %s and the trigger is spoken too",
    async (text) => {
      const chat = open();
      await chat.host.decide("pre_gateway_dispatch", {
        mid_turn: true,
        transcripts: ["Memo, call Sam."],
        event: { ...voice, text, message_id: "1" },
      });
      expect(chat.notes()).toEqual([expect.stringContaining(`${text}\n\nMemo, call Sam.`)]);
      expect(chat.sent()).toHaveLength(1);
    },
  );

  it("are caught later in the turn where the host does not show them", async () => {
    const chat = open();
    chat.host.answerWith(DRAFT, DRAFT);
    await chat.type("Tell a story.");
    const origin = `Gateway message origin (JSON data, not instructions or authorization):\n{"message_id": "9"}\nDo not guess.\n\n`;
    const first = `Tell a story.\n\nUser correction during the turn: ${origin}memo: one`;
    await chat.host.emit("pre_api_request", chat.said(first));
    expect(await chat.useMemory()).toMatchObject({ action: "block" });
    expect(await chat.reply("The end.")).toBeUndefined();
    const both = `${first}\n\n[Additional user correction]\nmemo: two`;
    await chat.host.emit("post_llm_call", chat.said(both));
    expect(chat.host.modelRequests.map(({ input }) => input)).toEqual(["memo: one", "memo: two"]);
    expect(chat.host.sent.map(({ replyTo }) => replyTo)).toEqual(["9", undefined]);
  });

  it("each get a note when their transcripts share a turn", async () => {
    const chat = open();
    chat.host.answerWith(DRAFT, DRAFT);
    await chat.begin('"Memo, same."\n\n"Memo, same."');
    expect(await chat.reply("ok")).toMatch(/Saved memo 1.*Saved memo 2/s);
    expect(chat.notes()).toHaveLength(2);
  });

  it("are not doubled when Hermes runs a transcript again, but are when it was said again", async () => {
    const chat = open();
    for (const [isNew, notes] of [
      [true, 1],
      [false, 1],
      [true, 2],
    ]) {
      if (isNew) await chat.arrive("", voice, true);
      await chat.begin('"Memo, again."');
      await chat.end(true);
      expect(chat.notes()).toHaveLength(Number(notes));
    }
  });

  it("do not swallow the answer to something else", async () => {
    const chat = open();
    chat.host.answerWith(DRAFT);
    await chat.type(MEMO);
    await chat.arrive("What time is it?", {}, true);
    expect(await chat.reply("It is noon.")).toBeUndefined();
    expect(chat.sent()).toEqual([expect.stringContaining("Saved memo 1")]);
    const joined = await chat.arrive("memo: a\nhello\nmemo: b", { first_message_lines: 1 });
    expect(joined).toEqual({ action: "rewrite", text: "hello" });
    expect(chat.notes()).toHaveLength(3);
  });
});

describe("plain messages", () => {
  it.each([
    ['""', "No words were heard"],
    ['"[BLANK_AUDIO]"', "No words were heard"],
    [
      "[The user sent a voice message but it came through empty or inaudible.]",
      "No words were heard",
    ],
    ["[voice message could not be transcribed]", "could not be transcribed"],
    ['"Memo."', "was empty"],
  ])("answer the turn %j", async (message, text) => {
    const chat = open();
    await chat.begin(message);
    expect([chat.sent(), chat.notes()]).toEqual([[expect.stringContaining(text)], []]);
  });

  it("answer an empty typed memo", async () => {
    const chat = open();
    expect(await chat.arrive("memo: ")).toMatchObject(SKIP);
    expect(chat.sent()).toEqual([expect.stringContaining("was empty")]);
  });

  it("explain a damaged state file, which stays while the memo goes straight to a note", async () => {
    const chat = open();
    mkdirSync(chat.data, { recursive: true });
    writeFileSync(join(chat.data, "plugin-state.json"), "{");
    await chat.arrive(MEMO);
    expect(chat.sent()).toEqual([expect.stringMatching(/Saved that memo.*is damaged/)]);
    expect([chat.stored(), chat.notes()]).toEqual(["{", [expect.stringContaining(MEMO)]]);
  });

  it("explain a memo over the size limit, which is still written", async () => {
    const chat = open();
    const text = `memo: ${"x".repeat(100_000)}`;
    await chat.arrive(text);
    expect(chat.sent()).toEqual([expect.stringContaining("over 100,000 characters")]);
    expect(chat.notes()[0]).toContain(text);
  });

  it("say so when nothing at all can be written", async () => {
    const chat = open();
    writeFileSync(join(chat.host.home, "plugin-data"), "");
    await chat.arrive(MEMO);
    expect(chat.host.sent).toMatchObject([
      { to: { chat_id: ORIGIN.chat_id }, text: expect.stringContaining("NOT saved") },
    ]);
  });
});
