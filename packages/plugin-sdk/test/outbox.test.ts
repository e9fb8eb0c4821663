import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { definePlugin, PluginError } from "@hermes/plugin-sdk";
import { readNotices } from "@hermes/plugin-sdk/host";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { escapedLength } from "../src/text/chat.ts";
import { firstMessage } from "../src/text/first-message.ts";

function setUp(faultOf = (_message, _sentSoFar) => undefined) {
  const [sent, deliveries] = [[], []];
  const plugin = definePlugin({
    name: "poster",
    description: "Posts",
    needs: ["send"],
    delivered: (delivery) => void deliveries.push(delivery),
  });
  const send = async (message) => {
    const code = faultOf(message, sent.length);
    if (code) throw new PluginError(code, "the topic is closed");
    return { message_ids: [String(sent.push(message))] };
  };
  const host = createFakeHost({ plugins: [plugin], services: { send } });
  onTestFinished(() => host.close());
  async function post(text, to = {}, replyTo = undefined) {
    const { outbox } = host.dispatcher.context("poster");
    await outbox.add({ to: { platform: "discord", chat_id: "1", ...to }, text, replyTo });
    await host.dispatcher.idle();
  }
  return { host, sent, deliveries, post };
}

it("drops a refused message at once, with a notice, and sends the next", async () => {
  const { host, sent, post } = setUp(({ text }) => text === "one" && "refused");
  await post("one");
  await post("two");
  expect(sent).toMatchObject([{ text: "two" }]);
  expect(await readNotices(host.home, "poster", host.now)).toMatchObject([
    { text: expect.stringContaining("the topic is closed") },
  ]);
});

it("holds back only the topic that cannot be reached", async () => {
  const { sent, post } = setUp(({ text }) => text === "one" && "unavailable");
  await post("one", { thread_id: "5" });
  await post("two", { thread_id: "5" });
  await post("three", { thread_id: "6" });
  await post("four");
  expect(sent.map(({ text }) => text)).toEqual(["three", "four"]);
});

it("goes on with a half-sent message where it stopped, after a restart too", async () => {
  let isDown = true;
  const { host, sent, deliveries, post } = setUp(
    (_, count) => isDown && count === 1 && "unavailable",
  );
  const parts = ["a", "b", "c"].map((letter) => letter.repeat(1500));
  await post(parts.join("\n\n"), {}, "9");
  await host.advance(60);
  isDown = false;
  await host.restart();
  expect(sent.map(({ text }) => text)).toEqual(parts);
  expect(sent.map(({ replyTo }) => replyTo)).toEqual(["9", undefined, undefined]);
  expect(deliveries).toMatchObject([{ status: "sent", message_ids: ["1", "2", "3"] }]);
});

it("delivers what release 0.1.1 left waiting", async () => {
  const { host, sent } = setUp();
  mkdirSync(host.dataDir("poster"), { recursive: true });
  const fixture = new URL("fixtures/outbox-0.1.1.txt", import.meta.url);
  copyFileSync(fixture, join(host.dataDir("poster"), "outbox.json"));
  await host.restart();
  const to = { platform: "telegram", chat_id: "1", thread_id: "2" };
  expect(sent).toEqual([{ to, text: "from the first release", replyTo: "9" }]);
});

it("splits any text into parts that fit, are not blank, close their code and lose nothing", () => {
  const run = fc
    .tuple(fc.constantFrom("a", "😀", "b. ", "c\n", "d\n\n", "\n"), fc.nat(3000), fc.boolean())
    .map(([unit, times, isCode]) =>
      `x${unit.repeat(times)}`.replace(/^.*$/s, isCode ? "\n```\n$&\n```\n" : "$&"),
    );
  const words = (text) => text.replace(/[\s`]/g, "");
  const holds = (runs, platform) => {
    const parts = [];
    for (let rest = runs.join(""); rest !== ""; ) {
      const cut = firstMessage(rest, platform);
      parts.push(cut.text);
      rest = cut.rest;
    }
    for (const part of parts) {
      expect(
        platform === "telegram" ? escapedLength(part) - 4096 : part.length - 2000,
      ).toBeLessThanOrEqual(0);
      expect([part.isWellFormed(), part.trim() !== "", part.split("```").length % 2]).toEqual([
        true,
        true,
        1,
      ]);
    }
    expect(words(parts.join(""))).toBe(words(runs.join("")));
  };
  const runs = fc.array(run, { minLength: 1, maxLength: 4 });
  fc.assert(fc.property(runs, fc.constantFrom("telegram", "discord"), holds), {
    seed: 1,
    numRuns: 60,
  });
});
