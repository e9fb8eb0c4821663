import { expect, it } from "vitest";
import { brief, form, start, turn } from "./support.ts";

const probe = "/decision-brief-probe";

it("reports this session's events without their content, and adds up a stream", async () => {
  const host = start();
  const unbound = { origin: {} };
  await host.emit("pre_llm_call", { ...turn, user_message: "Draw my private garden at night" });
  await brief(host, form(["Night", "Day"], "Night"));
  const image = { ...turn, tool_name: "image_generate", args: { prompt: "private garden" } };
  expect(await host.decide("pre_tool_call", image)).toBeUndefined();
  await host.emit("post_tool_call", { ...image, status: "ok", result: '{"image":"private"}' });
  for (let piece = 0; piece < 400; piece++) {
    host.dispatcher.emit("on_stream_delta", { ...turn, kind: "text", delta: "word " }, unbound);
  }
  await host.emit("on_stream_delta", { ...turn, kind: "reasoning", delta: "private" }, unbound);
  await host.emit("on_interim_message", { ...turn, text: "private" }, unbound);
  await host.emit("on_stream_end", { ...turn, final_text: "private", finished: true }, unbound);
  await host.emit(
    "pre_llm_call",
    { session_id: "s2" },
    { origin: { platform: "telegram", chat_id: "2" } },
  );
  expect(await host.command(probe, { format: "text" })).toMatchInlineSnapshot(`
    "This session (f622fcf7):
    pre_llm_call: 1
    clarify.pre: 1
    clarify.post: 1
    image_generate.pre: 1
    image_generate.post: 1
    stream.text_delta: 1
    stream.nontext_ignored: 1
    interim_message: 1
    stream.end: 1

    1 pre_llm_call turn=628b49d9
    2 clarify.pre turn=628b49d9 tool=clarify questions=1
    3 clarify.post turn=628b49d9 tool=clarify status=ok
    4 image_generate.pre turn=628b49d9 tool=image_generate
    5 image_generate.post turn=628b49d9 tool=image_generate status=ok
    6 stream.text_delta turn=628b49d9 kind=text pieces=400 chars=2000
    7 stream.nontext_ignored turn=628b49d9 kind=reasoning pieces=1
    8 interim_message turn=628b49d9 chars=7
    9 stream.end turn=628b49d9 chars=7 status=finished

    Events from other sessions: 1
    The buffer is shared by the whole profile. This covers its last 30 events."
  `);
  expect(host.problems).toEqual([]);
});

it("shows no session as the current one without a match", async () => {
  const host = start();
  await host.emit("pre_llm_call", turn);
  await host.emit("pre_llm_call", {}, { origin: {} });
  for (const origin of [{}, { platform: "telegram", chat_id: "2" }]) {
    const report = await host.command(probe, { origin });
    expect(report).toContain("No recent events from this session.");
    expect(report).toContain("Events from other sessions: 2");
  }
});

it("counts the last 30 events and lists 15", async () => {
  const host = start();
  for (let index = 0; index < 300; index++) await host.emit("pre_llm_call", turn);
  const report = await host.command(probe);
  expect(report).toContain("pre_llm_call: 30");
  expect(report.match(/^\d+ pre_llm_call/gm)?.[0]).toBe("286 pre_llm_call");
});
