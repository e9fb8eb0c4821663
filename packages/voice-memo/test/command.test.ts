import {
  appendFileSync,
  mkdirSync,
  readdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { readSettings } from "@hermes/plugin-sdk/host";
import voiceMemo from "@hermes/voice-memo";
import { describe, expect, it } from "vitest";
import { DRAFT, ORIGIN, open } from "./support.ts";

const direct = (settings = {}) => open({ agent_turn: false, ...settings });

describe("/memo", () => {
  it("lists, shows and discards, for this chat only", async () => {
    const chat = direct();
    const { host } = chat;
    expect(await host.command("/memo")).toContain("No memos yet");
    host.answerWith(DRAFT, new Error("the provider is down"));
    await chat.arrive("memo: rent");
    await chat.arrive("memo: buy milk");
    expect(await host.command("/memo list")).toBe(
      "2  2026-01-15 12:00  buy milk  (saved without a summary)\n1  2026-01-15 12:00  Call Sam about rent  (saved)",
    );
    expect(await host.command("/memo list", { format: "chat" })).toContain(
      "\n1  Call Sam about rent\n   2026-01-15 12:00  (saved)\n",
    );
    expect(await host.command("/memo show 1")).toContain("**Topic:** Rent");
    const elsewhere = { origin: { ...ORIGIN, chat_id: "8" } };
    expect(await host.command("/memo discard 1", elsewhere)).toContain("no memo 1 here");
    expect(await host.command("/memo show", { origin: {} })).toContain("buy milk");
    appendFileSync(join(chat.folder, chat.names()[0]), "mine");
    expect(await host.command("/memo discard 2")).toContain("You edited its note");
    expect(await host.command("/memo discard 1")).toContain("Deleted");
    expect(chat.names()).toEqual(["2026-01-15-1200-buy-milk.md"]);
    expect(chat.stored()).not.toContain("milk");
  });

  it.each(["discard", "show ../x", "list x", "search", "burn 1"])(
    "explains itself after %j",
    async (args) => {
      expect(await direct().host.command(`/memo ${args}`)).toContain("Use one of these");
    },
  );

  it.each([
    [false, 1],
    [true, 2],
  ])("retries a note without a summary (edited: %s)", async (edited, notes) => {
    const chat = direct();
    chat.host.answerWith(new Error("the provider is down"), DRAFT);
    await chat.arrive("memo: rent");
    expect(chat.sent()[0]).toMatch(/word for word.*the provider is down.*\/memo retry 1/s);
    if (edited) appendFileSync(join(chat.folder, chat.names()[0]), "mine");
    expect(await chat.host.command("/memo retry")).toContain("Check: passed");
    expect([chat.names().length, chat.sent().length]).toEqual([notes, 1]);
    expect(await chat.host.command("/memo retry 1")).toContain("Nothing to retry");
  });

  it("retries a memo whose folder was unwritable", async () => {
    const chat = direct();
    mkdirSync(chat.data, { recursive: true });
    writeFileSync(chat.folder, "");
    chat.host.answerWith(DRAFT);
    await chat.arrive("memo: rent");
    expect(chat.sent()[0]).toMatch(/is kept.*a file stands where a folder should be.*memo: rent/s);
    rmSync(chat.folder);
    expect(await chat.host.command("/memo retry 1")).toContain("Check: passed");
    expect(chat.notes()).toHaveLength(1);
  });

  it("keeps a memo's text from acting in chat", async () => {
    const chat = direct();
    await chat.arrive("memo: MEDIA:/a.png @everyone ```");
    for (const line of ["/memo list", "/memo show"]) {
      expect(await chat.host.command(line, { format: "chat" })).not.toMatch(/MEDIA:|@everyone/);
    }
    expect(chat.sent()[0]).not.toMatch(/MEDIA:|@everyone/);
  });
});

it("never writes through a link that has the note's name", async () => {
  const chat = direct();
  mkdirSync(chat.folder, { recursive: true });
  symlinkSync(join(chat.host.home, "target"), join(chat.folder, "2026-01-15-1200-rent.md"));
  await chat.arrive("memo: ../../rent");
  expect(chat.names()).toEqual(["2026-01-15-1200-rent-2.md", "2026-01-15-1200-rent.md"]);
  expect(readdirSync(chat.host.home)).toEqual(["plugin-data"]);
});

describe("settings", () => {
  it("are read as people type them", () => {
    const typed = {
      glossary: "Grafana, Tailscale",
      agent_turn: "no",
      max_audio_mb: "10",
      presets: { ko: "false", en: { triggers: "memo, note to self" } },
    };
    expect(readSettings(voiceMemo, typed)).toMatchObject({
      problems: [],
      settings: {
        glossary: ["Grafana", "Tailscale"],
        agent_turn: false,
        max_audio_mb: 10,
        presets: { ko: false, en: { triggers: ["memo", "note to self"] } },
      },
    });
  });

  it("leave the dates to the host's zone", async () => {
    const chat = open({ agent_turn: false }, { timeZone: "Asia/Bangkok" });
    await chat.arrive("memo: rent");
    expect(chat.names()).toEqual(["2026-01-15-1900-rent.md"]);
  });

  it("choose the triggers, sections, items, scripts, folder and zone", async () => {
    const de = {
      triggers: ["Notiz"],
      sections: ["Kurz", "Aufgaben", "Fragen", "Wortlaut"],
      items: ["Thema"],
      forbidden_scripts: ["Cyrillic"],
    };
    const presets = { ko: false, en: { triggers: ["note to self"] }, de };
    const chat = direct({ presets, folder: "vault", time_zone: "Asia/Seoul" });
    for (const text of ["메모: x", "memo: x"]) expect(await chat.arrive(text)).toBeUndefined();
    const draft = "# Miete\n## Kurz\n- Thema: Miete д\n## Aufgaben\n## Fragen\n- Wann?";
    chat.host.answerWith(draft, draft, DRAFT);
    await chat.arrive("notiz: Miete");
    await chat.arrive("Note to self: rent");
    expect(chat.sent()[0]).toMatch(/## Fragen\n\n- Wann\?\n\n## Wortlaut.*foreign to the memo: д/s);
    expect(readdirSync(join(chat.host.home, "vault")).sort()).toEqual([
      "2026-01-15-2100-call-sam-about-rent.md",
      "2026-01-15-2100-miete.md",
    ]);
  });

  it.each([
    [{ time_zone: "Seoul" }, /time_zone: use an IANA name/],
    [{ stt_url: "localhost:8080" }, /stt_url: use an http/],
    [{ presets: { de: {} } }, /needs triggers/],
    [{ presets: { en: { forbidden_scripts: ["Klingon"] } } }, /presets.en.*Unicode script/],
    [{ presets: { en: { triggers: ["memo:"] } } }, /presets.en.*no colon/],
    [{ presets: { en: { trigger: ["x"] } } }, /presets.en.*trigger/],
    [{ foldr: "x" }, /foldr/],
  ])("refuse %j", (settings, message) => {
    expect(() => open(settings)).toThrow(message);
  });
});

it("shows a chat that the host cannot name no memo of another, and a terminal all", async () => {
  const chat = open({}, { origin: {} });
  const event = { text: "memo: the safe's code", message_type: "text", message_id: "1" };
  await chat.host.decide("pre_gateway_dispatch", { mid_turn: true, event }, { origin: ORIGIN });
  for (const line of ["/memo list", "/memo show 1", "/memo discard 1"])
    expect(await chat.host.command(line, { format: "chat" })).toContain("which chat this is");
  expect(await chat.host.command("/memo show 1", { format: "text" })).toContain("the safe's code");
});
