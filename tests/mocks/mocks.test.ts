import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { callTool, ModelMock, renderMarkup, TelegramMock, users } from "./index.ts";

const post = (url: string, body: object) =>
  fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });

describe("Telegram markup", () => {
  it.each([
    ["MarkdownV2", "*a* _b_ 1\\.5 [c](http://x/\\)) ||d||", "a b 1.5 c d"],
    ["MarkdownV2", "```text\na-b \\` \\\\\n```", "a-b ` \\\n"],
    ["MarkdownV2", ">quoted\n**>more||", "quoted\nmore"],
    ["Markdown", "*a* 1.5 \\_", "a 1.5 _"],
    ["HTML", "<b>a</b> &lt;&amp;&#x41;&#66;", "a <&AB"],
  ])("shows %s %j", (mode, source, text) => {
    expect(renderMarkup(source, mode).text).toBe(text);
  });

  it.each([
    ["MarkdownV2", "1.5"],
    ["MarkdownV2", "*open"],
    ["MarkdownV2", "```\na ` b\n```"],
    ["HTML", "a < b"],
    ["HTML", "<b><i>a</b></i>"],
  ])("refuses %s %j", (mode, source) => {
    expect(() => renderMarkup(source, mode)).toThrow("can't parse entities");
  });
});

describe("the Telegram mock", () => {
  let telegram: TelegramMock;
  beforeEach(async () => {
    telegram = await TelegramMock.start();
  });
  afterEach(() => telegram.close());
  const endpoint = (method: string) => `${telegram.url}/bot${telegram.token}/${method}`;
  const call = async (method: string, body = {}) => (await post(endpoint(method), body)).json();
  const chat_id = users.owner.id;

  it("applies the length limit to the visible text", async () => {
    const send = (text: string) => call("sendMessage", { chat_id, text, parse_mode: "MarkdownV2" });
    expect(await send("\\.".repeat(4096))).toMatchObject({ ok: true });
    expect(await send("a".repeat(4097))).toMatchObject({ error_code: 400 });
  });

  it("delivers reactions only when they are asked for", async () => {
    const chat = telegram.dm();
    const message = chat.send("hello");
    expect(chat.react(message, "👍")).toBe(false);
    await call("getUpdates", { allowed_updates: ["message_reaction"] });
    chat.react(message, "👎");
    expect(await call("getUpdates", { offset: 2 })).toMatchObject({
      result: [{ message_reaction: { new_reaction: [{ emoji: "👎" }] } }],
    });
  });

  it("lets a long-polling bot come round twice before it gets an update", async () => {
    telegram.dm().send("hello");
    const poll = async () => (await call("getUpdates", { timeout: 5 })).result.length;
    expect([await poll(), await poll(), await poll()]).toEqual([0, 0, 1]);
  });

  it("ends a poll with a conflict when a second one starts", async () => {
    const answers = await Promise.all([1, 2, 3].map(() => call("getUpdates", { timeout: 5 })));
    expect(answers).toContainEqual(expect.objectContaining({ error_code: 409 }));
  });

  it("serves a scripted fault once", async () => {
    telegram.fail("getMe", 429);
    expect(await call("getMe")).toMatchObject({ parameters: { retry_after: 1 } });
    expect(await call("getMe")).toMatchObject({ ok: true });
  });

  it("reads a multipart upload", async () => {
    const body = new FormData();
    body.set("chat_id", String(chat_id));
    body.set("document", new Blob(["a,b"]), "rows.csv");
    await fetch(endpoint("sendDocument"), { method: "POST", body });
    expect(telegram.messages[0]?.upload).toEqual({ name: "rows.csv", bytes: Buffer.from("a,b") });
  });
});

describe("the model mock", () => {
  let model: ModelMock;
  beforeEach(async () => {
    model = await ModelMock.start();
  });
  afterEach(() => model.close());
  const messages = [{ role: "user", content: "go" }];
  const complete = (extra = {}) => post(`${model.url}/chat/completions`, { messages, ...extra });

  it("moves to the next step after a tool result", async () => {
    model.when("go", callTool("look", {}), ({ toolResults }) => `saw ${toolResults[0]?.name}`);
    const { message } = (await (await complete()).json()).choices[0];
    const result = { role: "tool", tool_call_id: message.tool_calls[0].id, content: "" };
    const second = await complete({ messages: [...messages, message, result] });
    expect(await second.text()).toContain("saw look");
  });

  it("records usage only when it was served", async () => {
    model.when("go", { text: "a b", usage: { promptTokens: 9, cachedTokens: 4 } });
    await (await complete({ stream: true })).text();
    const stream = await complete({ stream: true, stream_options: { include_usage: true } });
    expect(await stream.text()).toContain('"cached_tokens":4');
    expect(model.requests.map(({ usage }) => usage?.promptTokens)).toEqual([undefined, 9]);
  });
});
