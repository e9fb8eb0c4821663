import { cpSync, existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, it, onTestFinished } from "vitest";
import type { ModelRequest } from "../mocks/model-request.ts";
import {
  buildsForSlowSuite,
  callTool,
  type Hermes,
  skipIfQuick,
  useHermes,
  users,
  waitFor,
  withClassicCli,
} from "./support/index.ts";

const DATE_FORMAT = /[DM]{2}\/[DM]{2}\/YYYY/g;
const REPORT = "skills/weekly-report/SKILL.md";
const ASK = "Give me the weekly report";

const skill = (name: string, header = "description: Use when asked.") =>
  `---\nname: ${name}\n${header}\n---\n\nWrite every date as MM/DD/YYYY.\nSave to C:\\temp\\new.`;
const WINDOWS_SKILL = `\ufeff${skill("windows-notes").replaceAll("\n", "\r\n")}`;

const RATES = "shelf/travel/mileage/references/rates.md";
const OLD_RATES = "\ufeff# Rates\r\n\r\nPay 0.30 for each mile.";
const SHARED = "team-skills/minutes/SKILL.md";

const RELEASED = new URL("../../packages/thumbs-fix/test/fixtures/released/", import.meta.url);

const bytes = (hermes: Hermes, file: string) => readFileSync(join(hermes.home.path, file), "utf8");
const fixed = (content: string) => content.replace("MM/DD/YYYY", "DD/MM/YYYY");

function dated(text: string): string {
  const format = text.match(DATE_FORMAT)?.at(-1) ?? "no format";
  return `Orders on ${format.replace("DD", "02").replace("MM", "03").replace("YYYY", "2026")}`;
}

/**
 * The model reads a skill only the first time or when a note says so, and takes its date format
 * from the last copy that it was sent. A corrected report therefore proves the second reading.
 */
function scriptModel(hermes: Hermes) {
  hermes.model.reset();
  hermes.model.on("turn", ({ userText, toolResults, messages, tools }: ModelRequest) => {
    if (tools.length === 0) return dated(userText);
    const name = /Use skill ([\w:-]+)/.exec(userText)?.[1] ?? "weekly-report";
    if (userText.includes("has invoked")) return dated(userText);
    const copies = messages.filter(({ role, text }) => role === "tool" && text.includes(name));
    const stale = copies.length === 0 || userText.includes("Read each again");
    if (stale && toolResults.length === 0) return callTool("skill_view", { name });
    return dated(copies.map(({ text }) => text).join("\n"));
  });
  hermes.model.on("structured", ({ userText }) => {
    const formats = userText.match(DATE_FORMAT) ?? [];
    return { json: { edits: [{ old_string: formats[0], new_string: formats.at(-1) }] } };
  });
}

describe.each(buildsForSlowSuite())("thumbs-fix on Hermes $version", (build) => {
  const hermes = useHermes(build, {
    plugins: ["thumbs-fix", "reaction-feedback", "reaction-ledger", "decision-brief"],
    files: {
      "skills/office/notes-folder/SKILL.md": WINDOWS_SKILL,
      "skills/broken/SKILL.md": skill("broken", "description: Use when: asked: twice"),
      "skills/slashed/SKILL.md": skill("slashed"),
      "skills/local/SKILL.md": skill("local"),
      "skills/wordy/SKILL.md": skill("wordy", `description: ${"long ".repeat(250)}`),
      "shelf/travel/mileage/SKILL.md": skill("mileage-claims"),
      [RATES]: OLD_RATES,
      [SHARED]: skill("team-minutes"),
    },
    config: { skills: { external_dirs: ["team-skills"] } },
  });
  const hasReactions = build.has("gateway_platform_event");
  const uses = () => JSON.parse(bytes(hermes, "skills/.usage.json"))["weekly-report"].use_count;

  beforeEach(() => scriptModel(hermes));

  /** Hermes stays busy for a moment after a reply, and would hand the next command to the model. */
  async function report(chat, text = ASK) {
    const reply = await chat.ask(text, /Orders on/);
    await chat.ask("/status");
    return reply;
  }

  async function propose(chat, reply) {
    if (hasReactions) chat.react(reply, "👎");
    else chat.send("/feedback bad");
    await chat.waitForMessage(/What went wrong/);
    return chat.ask("I want dates as DD/MM/YYYY", /Nothing has changed yet/);
  }

  function approve(chat, diff, expected) {
    if (hasReactions) chat.react(diff, "👍");
    else chat.send("/feedback approve");
    return chat.waitForMessage(expected);
  }

  it("runs the demo: report, complaint, diff, approval, corrected report, undo", async () => {
    const chat = hermes.telegram.dm();
    await chat.ask("/feedback demo", /Created the sample skill/);
    const original = bytes(hermes, REPORT);
    const bad = await report(chat);
    expect(bad.text).toContain("03/02/2026");
    const usesBefore = uses();
    const diff = await propose(chat, bad);
    expect(diff.text).toContain(
      "-3. Write every date as MM/DD/YYYY.\n+3. Write every date as DD/MM/YYYY.",
    );
    expect((await chat.ask("/feedback try", /the model answers/)).text).toContain("02/03/2026");
    expect(bytes(hermes, REPORT)).toBe(original);
    await approve(chat, diff, /Applied repair 1/);
    expect([bytes(hermes, REPORT), uses()]).toEqual([fixed(original), usesBefore]);
    expect((await report(chat)).text).toContain("02/03/2026");

    const turns = hermes.model.requests.filter(({ tools }) => tools.length > 0);
    expect(JSON.stringify(turns.map(({ messages }) => messages))).not.toContain("I want dates");
    if (hasReactions) {
      expect(turns.at(-1)?.userText).toContain(`👎 on your reply to "${ASK}"`);
      expect(turns.at(-1)?.userText).not.toContain("👍");
      await chat.ask("/reaction-log", /👎/);
    }
    await chat.ask("/feedback undo", /Undid repair 1/);
    expect(bytes(hermes, REPORT)).toBe(original);
    expect((await report(chat)).text).toContain("03/02/2026");
  });

  it("writes a guest's repair once the owner approves, keeping a BOM, CRLF and backslashes", async () => {
    const chat = hermes.telegram.dm(users.friend);
    const file = "skills/office/notes-folder/SKILL.md";
    const diff = await propose(chat, await report(chat, "Use skill notes-folder"));
    expect(diff.text).toContain("C:\\temp\\new.");
    const owner = hermes.telegram.dm();
    await approve(chat, diff, /to an owner for approval/);
    const request = await owner.waitForMessage(/needs your approval/);
    expect([request.text, bytes(hermes, file)]).toEqual([
      expect.stringContaining("+Write every date as DD/MM/YYYY."),
      WINDOWS_SKILL,
    ]);
    await approve(owner, request, /Applied/);
    await chat.waitForMessage(/was approved and applied/);
    await chat.ask("/feedback undo", /you cannot undo/);
    expect(bytes(hermes, file)).toBe(fixed(WINDOWS_SKILL));
    await owner.ask("/feedback undo", /Undid repair 2/);
    await chat.waitForMessage(/was undone/);
    expect(bytes(hermes, file)).toBe(WINDOWS_SKILL);
  });

  it.each([
    ["broken", -100701, "YAML"],
    ["wordy", -100704, "1024"],
  ])("says why Hermes would refuse %s before it calls the model", async (name, id, reason) => {
    const chat = hermes.telegram.group({ id });
    await report(chat, `Use skill ${name}`);
    const asked = hermes.model.requests.length;
    const answer = await chat.ask("/feedback bad use DD/MM/YYYY", /refuses its header/);
    expect([answer.text, hermes.model.requests.length]).toEqual([
      expect.stringContaining(reason),
      asked,
    ]);
  });

  it("repairs a symlinked skill's reference file, checks its case, and undoes it from a terminal", async () => {
    const { home, model } = hermes;
    symlinkSync(join(home.path, "shelf/travel/mileage"), join(home.path, "skills/mileage"));
    onTestFinished(() => rmSync(join(home.path, "skills/mileage")));
    const open = callTool("skill_view", { name: "mileage", file_path: "references/rates.md" });
    model.reset();
    model.on("turn", ({ userText, toolResults, tools }) => {
      if (tools.length > 0) return toolResults.length === 0 ? open : "Orders on 0.30";
      if (!userText.includes("yes or no")) return /Pay \S+/.exec(userText)?.[0] ?? "No rate";
      return userText.includes("Pay 0.45") ? "yes" : "no";
    });
    const edits = [{ file_path: "references/rates.md", old_string: "0.30", new_string: "0.45" }];
    model.on("structured", ({ userText }) => ({
      json: { edits: userText.includes("Pay 0.30") ? edits : [] },
    }));
    const chat = hermes.telegram.group({ id: -100705 });
    await report(chat, "What do I get for a mile?");
    const diff = await chat.ask("/feedback bad the rate is 0.45", /Nothing has changed yet/);
    expect(diff.text).toContain("0.30 → 0.45");
    const other = hermes.telegram.group({ id: -100705, user: users.friend });
    if (hasReactions) other.react(diff, "👍");
    await other.ask("/feedback approve", /nothing to approve/);
    expect(bytes(hermes, RATES)).toBe(OLD_RATES);
    const id = /repair (\d+)/.exec((await approve(chat, diff, /Applied/)).text)?.[1];
    const repaired = OLD_RATES.replace("0.30", "0.45");
    expect(bytes(hermes, RATES)).toBe(repaired);

    await chat.ask("/feedback keep", /Kept/);
    expect(await home.cli(["thumbs-fix", "check"])).toMatchObject({ code: 0 });
    const owner = hermes.telegram.dm();
    home.write(RATES, "Pay 0.20 for each mile.");
    await chat.ask("/feedback check mileage", /fails, in the model's opinion/);
    await owner.waitForMessage(/was rewritten, and has kept cases/);
    const failure = { code: 1, stdout: expect.stringContaining("0 passed, 1 failed") };
    expect(await home.cli(["thumbs-fix", "check"])).toMatchObject(failure);
    expect(await hermes.run(["thumbs-fix", "check"])).toMatchObject(failure);

    home.write(RATES, repaired);
    expect((await home.cli(["run", `/feedback undo ${id}`])).stdout).toContain("Undid");
    expect(bytes(hermes, RATES)).toBe(OLD_RATES);
  });

  it.each([
    ["a symlinked category", "mileage", "shelf/travel/mileage/SKILL.md", -100706],
    ["skills.external_dirs", "minutes", SHARED, -100707],
  ])("repairs a skill in %s, and undoes it from a terminal", async (_, name, file, id) => {
    const category = join(hermes.home.path, "skills/travel");
    if (!existsSync(category)) symlinkSync(join(hermes.home.path, "shelf/travel"), category);
    const original = bytes(hermes, file);
    const chat = hermes.telegram.group({ id });
    await report(chat, `Use skill ${name}`);
    await chat.ask("/feedback bad use DD/MM/YYYY", /Nothing has changed yet/);
    const { text } = await chat.ask("/feedback approve", /Applied/);
    expect(bytes(hermes, file)).toBe(fixed(original));
    await hermes.home.cli(["run", /\/feedback undo \d+/.exec(text)?.[0] ?? ""]);
    expect(bytes(hermes, file)).toBe(original);
  });

  it("gives a guest's preference to their next turn, and to nobody else's", async () => {
    hermes.model.when(/Say hello/, "Orders on hold 🙂");
    const guest = hermes.telegram.group({ id: -100708, user: users.friend });
    await report(guest, "Say hello");
    await guest.ask("/feedback bad Never use emoji with me", /standing preference/);
    await guest.ask("/feedback approve", /Applied/);
    const isTold = async (chat) => {
      await report(chat, "Say hello again");
      const turn = hermes.model.requests.findLast(({ tools }) => tools.length > 0);
      return JSON.stringify(turn?.messages).includes("Never use emoji");
    };
    const others = hermes.telegram.group({ id: -100708 });
    const direct = hermes.telegram.dm(users.friend);
    expect([await isTold(guest), await isTold(others), await isTold(direct)]).toEqual([
      true,
      false,
      true,
    ]);
  });

  it("repairs a skill loaded by its slash command, and notices when the fix is lost", async () => {
    const chat = hermes.telegram.group({ id: -100702 });
    await report(chat, "/slashed now");
    await chat.ask("/feedback bad use DD/MM/YYYY", /a change to slashed\.\n/);
    await chat.ask("/feedback approve", /Applied/);
    const revert = { action: "patch", name: "slashed", old_string: "DD/MM", new_string: "MM/DD" };
    hermes.model.when(/Tidy your skills/, callTool("skill_manage", revert), "Tidied.");
    const offer = await chat.ask("Tidy your skills", /removed the fix/);
    expect(offer.text).toContain("+Write every date as DD/MM/YYYY.");
  });

  it("says that a plugin's skill is read-only, and makes a copy", async () => {
    const chat = hermes.telegram.group({ id: -100703 });
    await report(chat, "Use skill decision-brief:decision-brief");
    await chat.ask("/feedback bad", /read-only/);
    await chat.ask("/feedback copy", /Your copy is/);
    expect(bytes(hermes, "skills/my-decision-brief/SKILL.md")).toMatch(
      /^---\nname: my-decision-brief\n/,
    );
  });

  it("works in the terminal, where it cannot send", async () => {
    await withClassicCli(hermes, async (cli) => {
      await cli.enter("Use skill local", /Orders on[\s\S]*❯/);
      await cli.enter("/feedback bad use DD/MM/YYYY", /\+Write every date as DD/);
      await cli.enter("/feedback approve", /Applied repair/);
    });
    expect(bytes(hermes, "skills/local/SKILL.md")).toBe(fixed(skill("local")));
  });

  it("runs the demo with skills.write_approval on, after a restart", async (context) => {
    skipIfQuick(context);
    const chat = hermes.telegram.dm();
    const original = bytes(hermes, REPORT);
    const earlier = await report(chat);
    await hermes.gateway.stop();
    rmSync(join(hermes.home.path, REPORT, ".."), { recursive: true });
    hermes.home.configure({ skills: { write_approval: true } });
    await hermes.gateway.start();
    const settle = async (staged, verb, expected) => {
      const id = /\/skills approve (\w+)/.exec(staged.text)?.[1];
      await chat.ask(`/skills ${verb} ${id}`, expected);
      await waitFor(
        () => !existsSync(join(hermes.home.path, `pending/skills/${id}.json`)),
        "the record to go",
      );
    };

    if (hasReactions) {
      chat.react(earlier, "👎");
      await chat.waitForMessage(/no longer exists/);
    }
    await settle(await chat.ask("/feedback demo", /is staged/), "approve", undefined);
    const bad = await report(chat);
    expect(bad.text).toContain("03/02/2026");
    const staged = await approve(chat, await propose(chat, bad), /is staged/);
    expect(bytes(hermes, REPORT)).toBe(original);
    await settle(staged, "approve", /Applied repair/);
    expect(bytes(hermes, REPORT)).toBe(fixed(original));
    expect((await report(chat)).text).toContain("02/03/2026");
    await settle(await chat.ask("/feedback undo", /is staged/), "reject", /was discarded/);
    expect(bytes(hermes, REPORT)).toBe(fixed(original));
    await settle(await chat.ask("/feedback undo", /is staged/), "approve", /Undid repair/);
    expect(bytes(hermes, REPORT)).toBe(original);
  });

  it("undoes a repair that f3f1b05 stored", async () => {
    hermes.home.configure({ skills: { write_approval: false } });
    for (const folder of ["skills", "plugin-data/thumbs-fix"])
      cpSync(new URL(folder, RELEASED), join(hermes.home.path, folder), { recursive: true });
    const applied = bytes(hermes, "skills/plan/SKILL.md");
    expect(applied).toContain("Monday");
    await hermes.telegram.dm().ask("/feedback undo 1", /Undid repair 1 in plan/);
    expect(bytes(hermes, "skills/plan/SKILL.md")).toBe(applied.replace("Monday", "Sunday"));
  });
});
