import { describe, expect, it as test } from "vitest";
import { hermesOwners, type PlatformAccess } from "../src/runtime/owners.ts";
import { it } from "./support/fixture.ts";

function ownersOn(platform: string, given: Partial<PlatformAccess>, servesChats = true) {
  const nobody = { admins: [], home: null, allowed: [], isOpen: false, directChats: [] };
  return hermesOwners(async () => ({
    servesChats,
    platforms: [{ platform, ...nobody, ...given }],
  }));
}
const home = (chat_id: string) => ({ chat_id, thread_id: null });
const directChats = [
  { chat_id: "900", user_id: "1" },
  { chat_id: "901", user_id: "2" },
  { chat_id: "902", user_id: "1" },
  { chat_id: "902", user_id: "2" },
];

test("finds an owner's chat by the gateway's record where no gateway runs, but grants nothing by it", async () => {
  const access = { admins: ["1"], home: null, allowed: [], isOpen: false, directChats: [] };
  const recorded = () => [{ platform: "telegram", ...access }];
  const terminal = async () => ({ servesChats: false, platforms: [] });
  const gone = () => Promise.reject(new Error("Hermes has stopped"));
  for (const read of [terminal, gone]) {
    const chats = await hermesOwners(read, recorded).chats();
    expect(chats).toEqual([{ platform: "telegram", chat_id: "1" }]);
    expect(await hermesOwners(read).chats()).toEqual([]);
  }
  const admin = { platform: "telegram", user_id: "1" };
  expect(await hermesOwners(terminal, recorded).includes(admin)).toBe(false);
  await expect(hermesOwners(gone, recorded).includes(admin)).rejects.toThrow("stopped");
});

describe("who is an owner", () => {
  test.each<[string, string, Partial<PlatformAccess>, string[], string[]]>([
    ["admins first", "telegram", { admins: ["2"], home: home("1"), allowed: ["1"] }, ["2"], ["2"]],
    ["the home chat's user", "telegram", { home: home("1"), allowed: ["1", "2"] }, ["1"], ["1"]],
    ["nobody by a home group", "telegram", { home: home("-1"), allowed: ["1", "2"] }, [], []],
    ["the only user", "telegram", { home: home("-1"), allowed: ["2"] }, ["2"], ["2"]],
    ["nobody if all may write", "telegram", { allowed: ["2"], isOpen: true }, [], []],
    ["a home chat with its own id", "discord", { home: home("901"), directChats }, ["2"], ["901"]],
    ["nobody by a chat's id alone", "discord", { home: home("1") }, [], []],
    ["nobody by a chat of several", "slack", { home: home("902"), directChats }, [], []],
    ["an admin with no known chat", "discord", { admins: ["1"] }, ["1"], []],
    [
      "the home chat first",
      "telegram",
      { admins: ["1", "2"], home: home("2") },
      ["1", "2"],
      ["2", "1"],
    ],
    ["nobody behind a webhook", "webhook", { allowed: ["1"] }, [], []],
  ])("%s", async (_, platform, access, users, chats) => {
    const owners = ownersOn(platform, access);
    for (const user_id of ["1", "2"])
      expect(await owners.includes({ platform, user_id })).toBe(users.includes(user_id));
    expect(await owners.chats()).toEqual(chats.map((chat_id) => ({ platform, chat_id })));
  });

  test("a WhatsApp address counts as its phone number", async () => {
    const owners = ownersOn("whatsapp", { allowed: ["+1555"] });
    const origin = { platform: "whatsapp", user_id: "1555@s.whatsapp.net" };
    expect(await owners.includes(origin)).toBe(true);
  });

  test("an unknown caller is one only in an owner's direct chat", async () => {
    const owners = ownersOn("telegram", { admins: ["1"] });
    const asked = ["1", "2", "-5"].map((chat_id) =>
      owners.includes({ platform: "telegram", chat_id }),
    );
    expect(await Promise.all(asked)).toEqual([true, false, false]);
  });

  test.each([
    ["cli", true, true],
    ["tui", true, true],
    ["cron", false, false],
    ["subagent", true, false],
    [undefined, true, false],
  ])("%s: %s in a terminal, %s in a gateway", async (platform, inTerminal, inGateway) => {
    expect(await ownersOn("telegram", {}, false).includes({ platform })).toBe(inTerminal);
    expect(await ownersOn("telegram", {}).includes({ platform })).toBe(inGateway);
  });
});

const WIPE = `commands: { "wipe-all": { description: "", ownerOnly: ["now"], run: () => "ran" } }`;
const GUEST = { user_id: "8", chat_id: "8" };

describe.concurrent("the bridge", () => {
  it.for([
    [{ allow_admin_from: "7, 9" }, [], "ran"],
    [{ group_allow_admin_from: [7] }, [], "ran"],
    [{}, ["7"], "ran"],
    [{ allow_from: [7] }, ["8"], "allow_admin_from"],
    [{ allow_from: [7, "*"] }, [], "allow_admin_from"],
  ] as const)("reads %j with %j paired", async ([telegram, paired, reply], { hermes, expect }) => {
    await hermes.add("wiper", WIPE);
    hermes.start({ telegram, paired: [...paired] });
    expect((await hermes.message("/wipe-all now")).reply.replaceAll("\\", "")).toContain(reply);
    expect((await hermes.message("/wipe-all now", GUEST)).reply).toContain("owner");
    expect(await hermes.command("wipe-all", "now")).toBe("ran");
  });

  it("holds Hermes' admin rules for the underscore spelling", async ({ hermes, expect }) => {
    await hermes.add("wiper", WIPE);
    hermes.start({ userCommands: [] });
    expect((await hermes.message("/wipe_all", GUEST)).reply).toContain("admin-only");
    expect((await hermes.message("/wipe_all")).reply).toBe("ran");
  });

  it("lets either spelling through when one is listed", async ({ hermes, expect }) => {
    await hermes.add("wiper", WIPE);
    hermes.start({ userCommands: ["wipe_all"] });
    expect((await hermes.message("/wipe_all", GUEST)).reply).toBe("ran");
    expect((await hermes.message("/wipe-all a-b", GUEST)).verdicts).toEqual([
      { action: "rewrite", text: "/wipe_all a-b" },
    ]);
    expect((await hermes.message("/wipe-all")).verdicts).toEqual([]);
  });
});
