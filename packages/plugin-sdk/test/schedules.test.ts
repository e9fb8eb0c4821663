import { definePlugin } from "@hermes/plugin-sdk";
import { readSchedules, readSettings } from "@hermes/plugin-sdk/host";
import { createFakeHost, type FakeHostOptions } from "@hermes/plugin-sdk/testing";
import { expect, it, onTestFinished } from "vitest";
import * as z from "zod";

const time = (text: string) => Date.parse(text) / 1000;
const shown = (seconds: number) => new Date(seconds * 1000).toISOString().slice(5, 16);

function digest(fails = false) {
  const runs: string[] = [];
  const plugin = definePlugin({
    name: "digest",
    description: "A digest",
    settings: z.object({ at: z.string().default("0 8 * * *") }),
    schedules: {
      daily: {
        cron: ({ at }) => at,
        async run(ctx) {
          await ctx.owners.require();
          runs.push(shown(ctx.now()));
          if (fails) throw new Error("no news");
        },
      },
    },
  });
  function open(now: string, at?: string, options: Partial<FakeHostOptions> = {}) {
    const settings = { digest: { at } };
    const host = createFakeHost({
      plugins: [plugin],
      owners: [1],
      now: time(now),
      settings,
      ...options,
    });
    onTestFinished(() => host.close());
    return host;
  }
  return { runs, plugin, open };
}

it("runs in the home's zone with no event, and once across a restart", async () => {
  const { runs, open, plugin } = digest();
  const host = open("2026-05-10T12:00Z", undefined, { timeZone: "Asia/Bangkok" });
  await host.setTime(time("2026-05-11T01:00Z"));
  await host.restart();
  await host.setTime(time("2026-05-12T05:00Z"));
  expect(runs).toEqual(["05-11T01:00", "05-12T01:00"]);
  const asked = { settings: { at: "0 8 * * *" }, timeZone: "Asia/Bangkok" };
  expect(await readSchedules(host.home, plugin, asked)).toEqual([
    {
      name: "daily",
      cron: "0 8 * * *",
      last: { at: time("2026-05-12T01:00Z"), outcome: "done" },
      next: time("2026-05-13T01:00Z"),
    },
  ]);
});

it("runs each time once between processes, and makes up for downtime once", async () => {
  const { runs, open } = digest();
  const first = open("2026-05-10T07:00Z");
  const second = open("2026-05-10T07:00Z", undefined, { home: first.home });
  for (const step of ["10T07:00", "10T07:01", "10T08:00", "10T08:01", "11T08:00", "11T08:01"]) {
    await Promise.all([first, second].map((host) => host.setTime(time(`2026-05-${step}Z`))));
  }
  expect(runs).toEqual(["05-10T08:00", "05-11T08:00"]);
  const later = [1, 2].map(() => open("2026-05-20T12:00Z", undefined, { home: first.home }));
  await Promise.all(later.map((host) => host.dispatcher.idle()));
  await Promise.all(later.map((host) => host.advance(3600)));
  expect(runs.slice(2)).toEqual(["05-20T12:00"]);
});

it.each([
  ["2026-03-28T00:00Z", ["03-28T01:30", "03-29T01:00", "03-30T00:30"]],
  ["2026-10-24T00:00Z", ["10-24T00:30", "10-25T00:30", "10-26T01:30"]],
])("neither skips nor doubles 02:30 as the clocks change after %s", async (start, expected) => {
  const { runs, open } = digest();
  const host = open(start, "30 2 * * *", { timeZone: "Europe/Berlin" });
  await host.advance(25 * 3600 + 600);
  await host.restart();
  await host.setTime(time(start) + 3 * 86_400);
  expect(runs).toEqual(expected);
});

it("owes nothing for a time when it was off, or in a host that does not stay up", async () => {
  const { runs, open } = digest();
  const { home, dispatcher } = open("2026-05-10T07:00Z");
  await dispatcher.idle();
  await open("2026-05-11T07:00Z", undefined, { home, features: [] }).advance(86_400);
  await open("2026-05-12T07:00Z", "off", { home }).advance(86_400);
  await open("2026-05-14T07:00Z", undefined, { home }).advance(60);
  expect(runs).toEqual([]);
});

it("tells an owner once of a failing run, and goes on", async () => {
  const { runs, open } = digest(true);
  const host = open("2026-05-10T07:00Z");
  await host.advance(2 * 86_400);
  expect(runs).toHaveLength(2);
  expect(host.sent.map(({ text }) => text)).toEqual([
    "⚠️ digest: the schedule daily failed: no news",
  ]);
});

it.each(["8:00", "daily", "0 0 31 2 *", "61 * * * *"])("names %j, which never runs", (cron) => {
  const [problem] = readSettings(digest().plugin, { at: cron }).problems;
  expect(problem?.message).toContain(`never runs at "${cron}"`);
  const schedules = { fixed: { cron, run() {} } };
  expect(() => definePlugin({ name: "x", description: "x", schedules })).toThrow("never runs");
});
