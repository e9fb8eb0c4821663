import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { definePlugin } from "@hermes/plugin-sdk";
import { readNotices } from "@hermes/plugin-sdk/host";
import { createFakeHost, type FakeHostOptions } from "@hermes/plugin-sdk/testing";
import { expect, it, onTestFinished } from "vitest";
import * as z from "zod";

const plugin = definePlugin({
  name: "pantry",
  description: "A shared list",
  settings: z.object({ shelves: z.number().default(3) }),
  commands: {
    pantry: { description: "List", ownerOnly: ["wipe"], run: (args) => `ran ${args}` },
    "pantry-lock": { description: "Lock", ownerOnly: true, run: () => "locked" },
    trouble: {
      description: "Trouble",
      run: (args, ctx) => void ctx.notice("damp", args || undefined),
    },
  },
});
const as = (user_id?: string, platform = "telegram") => ({ origin: { platform, user_id } });

function open(options: Partial<FakeHostOptions> = {}) {
  const host = createFakeHost({ plugins: [plugin], owners: [1], ...options });
  onTestFinished(() => host.close());
  return host;
}

it("keeps an owner's command and subcommand from others, in every spelling", async () => {
  const host = open({ owners: [{ platform: "telegram", user_id: 1 }] });
  for (const line of ["/pantry wipe", "/Pantry@bot   WIPE all", "/pantry_lock", "/pantry-lock"]) {
    for (const guest of [as("2"), as("1", "discord"), as(undefined), {}]) {
      expect(await host.command(line, guest)).toMatch(/^Only an owner can do that\. .*owners/);
    }
    expect(await host.command(line, as("1"))).toMatch(/^(ran|locked)/);
    expect(await host.command(line, as(undefined, "cli"))).toMatch(/^(ran|locked)/);
  }
  expect(await host.command("/pantry list", as("2"))).toBe("ran list");
  expect(host.problems).toEqual([]);
});

it("takes every caller for an owner where the host names none", async () => {
  expect(await open({ owners: undefined }).command("/pantry wipe", as("2"))).toBe("ran wipe");
});

it("tells an owner of a problem once, across a restart, and again if it comes back", async () => {
  const host = open();
  await host.command("/trouble wet [x](http://a.b/c)", as("2"));
  await host.restart();
  await host.command("/trouble still wet", as("2"));
  expect(host.sent).toMatchObject([
    { to: { platform: "telegram", chat_id: "1" }, text: "⚠️ pantry: wet `[x](http://a.b/c)`" },
  ]);
  expect(await readNotices(host.home, "pantry", host.now)).toMatchObject([{ text: "still wet" }]);
  expect(await readNotices(host.home, "pantry", host.now + 8 * 86_400)).toEqual([]);
  await host.command("/trouble");
  expect(await readNotices(host.home, "pantry", host.now)).toEqual([]);
  await host.command("/trouble wet again");
  expect(host.sent).toHaveLength(2);
});

it("keeps a notice until a chat takes it", async () => {
  const host = open();
  host.offline = true;
  await host.command("/trouble wet");
  await host.restart();
  host.offline = false;
  await host.advance(3600);
  expect(host.sent.map(({ text }) => text)).toEqual(["⚠️ pantry: wet"]);
});

it("tells an owner even when nothing can be stored", async () => {
  const host = open();
  writeFileSync(join(host.home, "plugin-data"), "");
  await host.command("/trouble the disk is full");
  await host.advance(3600);
  expect(host.sent.map(({ text }) => text)).toEqual(["⚠️ pantry: the disk is full"]);
});

it("goes on with a wrong setting in a tolerant host, and tells an owner once", async () => {
  const settings = { pantry: { shelves: "many", shelfs: 2 } };
  expect(() => open({ settings })).toThrow(/a setting is wrong \(shelves/);
  const host = open({ settings, tolerant: true });
  await host.advance(1);
  await host.restart();
  expect(await host.command("/pantry list")).toBe("ran list");
  expect(host.sent).toHaveLength(1);
  expect(host.sent[0]?.text).toMatch(/shelves: .*default applies.*no setting shelfs/s);
});
