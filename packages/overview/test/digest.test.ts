import { expect, it } from "vitest";
import { busyHome, DAY, open } from "./support.ts";

const MONDAY = Date.UTC(2026, 0, 19, 9) / 1000;
const withSettings = (overview: object, more = {}) =>
  open({ settings: { overview }, ...more }).host;
const titles = ({ sent }) => sent.map(({ text }) => text.split(/[:.]/)[0]);

it("reaches the owner on Monday morning, once, with no model call", async () => {
  const { host } = busyHome({ now: MONDAY - 60 });
  await host.advance(59);
  expect(host.sent).toEqual([]);
  await host.advance(2);
  await host.restart();
  await host.advance(DAY);
  expect(host.sent).toMatchObject([{ to: { platform: "telegram", chat_id: "1" } }]);
  expect(host.sent[0].text).toMatch(
    /^Digest, last 7 days\. Worth a look:\n\n• The job "Morning news"/,
  );
  expect([host.modelRequests, host.problems]).toEqual([[], []]);
});

it("waits on disk while the chat is down, across a restart", async () => {
  const { host } = open({ now: MONDAY - 60 });
  host.offline = true;
  await host.advance(120);
  await host.restart();
  host.offline = false;
  await host.advance(600);
  expect(titles(host)).toEqual(["Digest, last 7 days"]);
});

it("covers the time since the last one", async () => {
  const host = withSettings({ digest: "0 9 * * 1,5" }, { plugins: [] });
  await host.advance(8 * DAY);
  expect(titles(host)).toEqual([
    "Digest, last 7 days",
    "Digest, last 3 days",
    "Digest, last 4 days",
  ]);
});

it("is daily at nine in the home's zone, even as the clocks change, and goes to digest_to", async () => {
  const digest_to = { platform: "discord", chat_id: 55 };
  const options = { plugins: [], timeZone: "Europe/Berlin", now: Date.UTC(2026, 2, 28) / 1000 };
  const host = withSettings({ digest: "Daily", digest_to }, options);
  await host.setTime(Date.UTC(2026, 2, 29, 7) / 1000);
  expect(titles(host)).toEqual(["Digest, last 24 hours", "Digest, last 24 hours"]);
  expect(host.sent[0].to).toMatchObject({ platform: "discord", chat_id: "55" });
});

it.each(["off", "OFF", false])("is not sent when digest is %j", async (digest) => {
  const host = withSettings({ digest }, { now: MONDAY - 60 });
  await host.advance(DAY);
  expect(host.sent).toEqual([]);
});

it("tells an owner of a mistyped schedule, and still answers /overview", async () => {
  const host = withSettings({ digest: "weakly" }, { tolerant: true });
  await host.advance(60);
  expect(host.sent[0].text).toMatch(/digest.*weekly, daily, monthly, off/);
  expect(await host.command("/overview")).toContain("nothing recorded");
});

it("leaves a notice where there is nobody to send it to", async () => {
  const { host } = open({ owners: undefined, now: MONDAY - 60 });
  await host.advance(120);
  expect(host.sent).toEqual([]);
  expect(JSON.stringify(host.logs)).toContain("Name a chat in digest_to");
});
