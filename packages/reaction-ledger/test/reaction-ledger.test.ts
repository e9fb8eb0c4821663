import { expect, it } from "vitest";
import { hostFor, storedRows } from "../../plugin-sdk/test/ledger/python-parity.ts";
import plugin from "../src/index.ts";

const react = (host, payload) =>
  host.emit("gateway_platform_event", { platform: "telegram", event_type: "reaction", payload });

it("needs both ids, of which 0 is one, and tidies the emoji", async () => {
  const host = hostFor(plugin);
  await react(host, { chat_id: " ", message_id: "1", emojis: ["👍"] });
  await react(host, { chat_id: 0, message_id: 0, emojis: [" 👍🏽 ", "👍🏽", "", 7] });
  expect(storedRows(host, plugin).map((row) => row.emojis)).toEqual([["👍🏽"]]);
  expect((await host.command("/reaction-log")).split("\n").slice(2, 5)).toEqual([
    "emoji  name            messages  chats    last",
    "👍🏽     thumbs up sign         1      1  0s ago",
    "all                           1      1  0s ago",
  ]);
});

it("says how many messages lost their reactions", async () => {
  const host = hostFor(plugin);
  for (const emojis of [["👍"], []]) await react(host, { chat_id: "1", message_id: "1", emojis });
  expect(await host.command("/reaction-log")).toBe(
    "Reactions, last 24 hours: none recorded (1 removed).",
  );
  await react(host, { chat_id: "1", message_id: "2", emojis: ["🔥"] });
  expect(await host.command("/reaction-log")).toContain("removed from 1 message.");
});
