import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { afterAll, describe, expect, it } from "vitest";
import { readTexts } from "../mocks/files.ts";
import type { Home } from "./support/home.ts";
import {
  addPlugins,
  builds,
  callTool,
  TelegramMock,
  useHermes,
  users,
  waitFor,
} from "./support/index.ts";
import { pluginNames } from "./support/plugins.ts";
import { addRenamer, addWorkProfile, writeSlowNeighbour } from "./support/shared-home.ts";

const USAGE = "plugin-data/usage-ledger/usage.jsonl";
const WORK_GROUP = -100_777;
const PATIENT = { timeout: 60_000 };

// Output costs a cent a token. The budget is quoted, and two more settings are mistyped.
const prices = [{ model: "mock-model", input: 0, output: 10_000 }];
const entries = {
  "usage-ledger": { settings: { prices, daily_budget: "100", montly_budget: 60 } },
  "voice-memo": { settings: { glossary: "Grafana, Tailscale", max_audio_mb: "lots" } },
};

/** A zone in which it is noon, so that no day ends during the tests. */
const hoursWest = new Date().getUTCHours() - 12 || 1;
const timezone = `Etc/GMT${hoursWest < 0 ? "" : "+"}${hoursWest}`;

const notesWith = (home: Home, text: string) =>
  readTexts(`${home.path}/plugin-data`, (file) => file.endsWith(".md")).filter((note) =>
    note.includes(text),
  );

// Hermes 0.19 loads the default profile's plugins only. This member tells the builds apart.
const perProfile = builds.filter((build) => build.has("ctx.on_unload"));
if (perProfile.length < builds.length) console.warn("SKIPPED on Hermes 0.19: a shared home");

if (perProfile.length === 0) it.skip("a shared home needs a later Hermes than 0.19");

describe.each(perProfile)("a shared home on Hermes $version", (build) => {
  let workBot: TelegramMock;
  let work: Home;
  const route = { name: "work", platform: "telegram", chat_id: `${WORK_GROUP}`, profile: "work" };
  const hermes = useHermes(build, {
    config: { timezone, gateway: { profile_routes: [route] }, plugins: { entries } },
    files: {
      "skills/report/SKILL.md": "---\nname: report\ndescription: Reports.\n---\n\nUse MM/DD.",
    },
    async prepare(hermes) {
      workBot = await TelegramMock.start();
      await addPlugins(hermes.home, [...pluginNames, writeSlowNeighbour(hermes)]);
      work = await addWorkProfile(hermes, workBot, [
        "voice-memo",
        "usage-ledger",
        "stop-ledger",
        "approval-ledger",
      ]);
      const extra = {
        group_allow_admin_from: [users.friend.id],
        group_user_allowed_commands: ["approval_log"],
      };
      work.configure({ platforms: { telegram: { extra } } });
      mkdirSync(`${work.path}/plugin-data`, { recursive: true });
      addRenamer(hermes);
    },
  });
  afterAll(() => workBot?.close());

  const owner = () => hermes.telegram.dm();
  const guest = () => hermes.telegram.dm(users.friend);
  const said = (chat: ReturnType<typeof owner>, pattern: RegExp) =>
    chat.botMessages.filter(({ text }) => pattern.test(text));
  const told = (chat: ReturnType<typeof owner>, pattern: RegExp) =>
    waitFor(() => said(chat, pattern)[0], `a message like ${pattern}`, 60_000);
  const doctor = async () => (await hermes.home.cli(["doctor"])).output;
  const configure = (extra: object) =>
    hermes.home.configure({ platforms: { telegram: { extra } } });

  it("warns the owner of the budget that a guest used, beside a slow plugin", async () => {
    hermes.model.when("Spend a lot", { text: "Spent.", usage: { completionTokens: 8000 } });
    await guest().ask("Spend a lot", "Spent.");
    await told(owner(), /80% of your daily budget/);
    expect(said(guest(), /budget/)).toEqual([]);
  });

  it("keeps a row for every call of a long turn, beside a slow plugin", async () => {
    const calls = Array.from({ length: 10 }, (_, n) =>
      callTool("terminal", { command: `echo ${n}` }),
    );
    hermes.model.when("Count to ten", ...calls, "Counted.");
    guest().send("Count to ten");
    await told(guest(), /Counted/);
    const served = () => hermes.model.requests.filter(({ usage }) => usage).length;
    await expect.poll(() => served() - hermes.home.rows(USAGE).length, PATIENT).toBe(0);
    const status = JSON.parse(hermes.home.read("node-plugins/status/gateway.json"));
    expect(status).toMatchObject({ node: { starts: 1 }, features_off: [] });
  });

  it("names mistyped settings once to the owner, and in doctor", async () => {
    await told(owner(), /montly_budget[\s\S]*monthly_budget/);
    await told(owner(), /max_audio_mb/);
    expect(said(owner(), /montly_budget|max_audio_mb/)).toHaveLength(2);
    expect(said(guest(), /montly_budget|max_audio_mb/)).toEqual([]);
    const findings = await doctor();
    expect(findings).toMatch(/montly_budget.*monthly_budget/);
    expect(findings).toContain("max_audio_mb");
  });

  it("takes up a changed setting without a restart", async () => {
    expect((await hermes.home.cli(["config", "usage-ledger", "daily_budget", "777"])).code).toBe(0);
    const spend = async () => (await owner().ask("/spend", /Model spend/)).text;
    await expect.poll(spend, { ...PATIENT, interval: 1000 }).toContain("$777");
  });

  it("lets only each profile's owner clear a ledger, in either spelling", async () => {
    const rows = hermes.home.rows(USAGE).length;
    for (const command of ["/spend clear", "/approval-log clear", "/approval_log CLEAR"])
      await guest().ask(command, /owner/);
    expect(hermes.home.rows(USAGE).length).toBeGreaterThanOrEqual(Math.max(rows, 1));
    await workBot.dm().ask("/spend clear", /owner/);
    expect((await workBot.dm(users.friend).ask("/spend clear")).text).not.toContain("owner");
    await owner().ask("/spend clear", /Cleared|Deleted/i);
    expect(hermes.home.rows(USAGE)).toEqual([]);
  });

  it("holds Hermes' admin rules for both spellings of a command", async () => {
    const chat = workBot.group({ user: users.owner });
    for (const command of ["/stop-log", "/stop_log"]) await chat.ask(command, /admin.only/);
    for (const command of ["/approval-log", "/approval_log"])
      expect((await chat.ask(command)).text).toMatch(/approval/i);
    expect(said(chat, /admin.only/)).toHaveLength(2);
  });

  it("keeps a memo from another's discard, and dates it in Hermes' zone", async () => {
    const chat = hermes.telegram.group({ id: -100_778 });
    await chat.ask("memo: the owner's own", /Saved memo 1/);
    await chat.ask("/status");
    await hermes.telegram.group({ id: -100_778, user: users.friend }).ask("/memo discard 1");
    const notes = notesWith(hermes.home, "the owner's own");
    expect(notes).toHaveLength(1);
    expect(notes[0]).toMatch(/Memo 1 · \S+ 1[123]:/);
  });

  it.each([
    ["default", () => guest()],
    ["work", () => workBot.dm()],
    ["work", () => hermes.telegram.group({ id: WORK_GROUP })],
  ])("saves a memo typed during a tool call in the profile %s (%#)", async (profile, open) => {
    const [chat, tag] = [open(), `errand ${hermes.model.requests.length}`];
    const flag = (name: string) => `${hermes.home.path}/${name}-${hermes.model.requests.length}`;
    const [started, release] = [flag("started"), flag("release")];
    const command = `echo yes > ${started}; until [ -e ${release} ]; do sleep 0.2; done`;
    hermes.model.when(`Wait for ${tag}`, callTool("terminal", { command }), `Waited for ${tag}.`);
    chat.send(`Wait for ${tag}`);
    await waitFor(() => existsSync(started), "the tool to start", 60_000);
    chat.send(`memo: ${tag} is due`);
    await told(chat, new RegExp(`Saved memo[\\s\\S]*${tag} is due`));
    writeFileSync(release, "");
    await told(chat, new RegExp(`Waited for ${tag}`));
    const counts = [hermes.home, work].map((home) => notesWith(home, `${tag} is due`).length);
    expect(counts).toEqual(profile === "work" ? [0, 1] : [1, 0]);
  });

  it("sends a guest's repair to the owner, whose 👍 writes it", async () => {
    const skill = () => hermes.home.read("skills/report/SKILL.md");
    hermes.model.when("The report", callTool("skill_view", { name: "report" }), "Due 03/02.");
    hermes.model.on("structured", () => ({
      json: { edits: [{ old_string: "MM/DD", new_string: "DD/MM" }] },
    }));
    const chat = guest();
    const reply = await chat.ask("The report, please", "Due 03/02.");
    await chat.ask("/status");
    chat.react(reply, "👎");
    await told(chat, /What went wrong/);
    chat.send("Dates go day first");
    chat.react(await told(chat, /\+Use DD\/MM/), "👍");
    const request = await told(owner(), /\+Use DD\/MM/);
    expect(skill()).toContain("MM/DD");
    owner().react(request, "👍");
    await expect.poll(skill, PATIENT).toContain("DD/MM");
  });

  it("follows /sethome and an edited admin list at once", async () => {
    await guest().ask("/sethome");
    await owner().ask("/errors clear", /owner/);
    configure({ allow_admin_from: [users.owner.id] });
    await guest().ask("/errors clear", /owner/);
    expect((await owner().ask("/errors clear")).text).not.toContain("owner");
  });

  it("tells the owner and doctor which feature a renamed member turns off", async () => {
    await owner().ask("/rename _is_user_authorized", /Renamed/);
    await told(owner(), /seeing incoming messages/);
    expect((await doctor()).match(/seeing incoming messages/g)).toHaveLength(1);
    await owner().ask("/spend", /Model spend/);
    expect(said(owner(), /seeing incoming messages/)).toHaveLength(1);
  });
});
