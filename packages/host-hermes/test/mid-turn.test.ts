import { describe } from "vitest";
import { it, PID } from "./support/fixture.ts";

// The event loop waits 3 s at most, so each test has /pid start Node first.
const decision = (reads: string) => `${PID}, decisions: { pre_gateway_dispatch: {
  reads: [${reads}], deadlineMs: 25000,
  decide(payload) {
    record(payload);
    const { text } = payload.event;
    if (text === "take" || payload.transcripts?.[0] === "take") return { action: "skip" };
    return text === "change" ? { action: "rewrite", text: "changed" } : undefined;
  } } }`;

describe.concurrent("a message sent mid-turn", () => {
  it("is put to a decision that reads mid_turn, once, and never a stranger's", async ({
    hermes,
    expect,
  }) => {
    await hermes.add("early", decision(`"mid_turn", "event.text", "event.first_message_lines"`));
    await hermes.start().command("pid");
    await hermes.message("start");
    await hermes.do("reload");
    await hermes.command("pid");
    await hermes.message("start");
    await hermes.message("start");
    const send = (text: string, more = {}) => hermes.do("mid_turn", { text, ...more });
    expect(await send("take")).toEqual([]);
    expect(await send("change")).toEqual(["queued changed"]);
    expect(await send("take", { user_id: "stranger" })).toEqual(["queued take"]);
    expect(await send("a\nb\nc", { first: "a\nb", turn_ended: true })).toEqual(["started a\nb\nc"]);
    expect(hermes.records().slice(3)).toEqual([
      { mid_turn: true, event: { text: "take" } },
      { mid_turn: true, event: { text: "change" } },
      { mid_turn: true, event: { text: "a\nb\nc", first_message_lines: 2 } },
    ]);
  });

  it("is put again with Hermes' transcript, unless a stranger spoke", async ({
    hermes,
    expect,
  }) => {
    await hermes.add("early", decision(`"mid_turn", "transcripts", "event.text"`));
    await hermes.start().command("pid");
    await hermes.message("start");
    expect(await hermes.do("mid_turn", { text: "voice" })).toEqual(["transcribed"]);
    expect(await hermes.do("mid_turn", { text: "voice", user_id: "stranger" })).toEqual([
      "queued voice",
    ]);
  });

  it("is put only to the plugins of the profile that it is for", async ({ hermes, expect }) => {
    await hermes.add("early", decision(`"mid_turn", "event.text"`));
    await hermes.start({ multiplex: true }).command("pid");
    await hermes.message("start");
    expect(await hermes.do("mid_turn", { text: "take" })).toEqual([]);
    expect(await hermes.do("mid_turn", { text: "take", profile: "work" })).toEqual(["queued take"]);
  });

  it("is left to Hermes for any other decision", async ({ hermes, expect }) => {
    await hermes.add("plain", decision(`"event.text"`));
    await hermes.start().command("pid");
    await hermes.message("start");
    expect(await hermes.do("mid_turn", { text: "take" })).toEqual(["queued take"]);
  });
});
