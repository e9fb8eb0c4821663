import { readSettings } from "@hermes/plugin-sdk/host";
import type { FakeHost } from "@hermes/plugin-sdk/testing";
import { describe, expect, it } from "vitest";
import plugin from "../src/index.ts";
import { SLIPS, WIDE_SLIPS } from "./slips.ts";
import { brief, clarify, flat, form, shown, start, turn } from "./support.ts";

const require_for = [
  { tool: "terminal", pattern: "deploy|migrate", why: "Customers see it at once." },
  "publish",
];
const YES_NO = ["Go ahead", "Do not run it"];
const yes = form(YES_NO, "Go ahead");

const call = (command: string, fields: object = {}) => ({
  ...turn,
  tool_name: "terminal",
  args: { command },
  ...fields,
});

async function runs(host: FakeHost, command = "./deploy.sh", fields: object = {}) {
  return (await host.decide("pre_tool_call", call(command, fields))) === undefined;
}

describe("what counts as agreement", () => {
  it.each([
    [YES_NO, "Go ahead"],
    [["Wait", "Yes, deploy to production"], "Yes, deploy to production"],
    [["Remain on v1", "Deploy now"], "Deploy now"],
    [YES_NO, "ok, go ahead please!"],
    [null, "Yes"],
    [null, "네"],
    [["Deploy", "Announce"], ["Deploy"]],
  ])("offered %j, %j releases a call", async (choices, answer) => {
    for (const result of [form(choices, answer), flat(choices, answer)]) {
      const host = start({ require_for });
      await brief(host, result);
      expect(await runs(host)).toBe(true);
    }
  });

  it.each([
    [YES_NO, "Do not run it"],
    [["Don’t deploy", "Deploy"], "Don’t deploy"],
    [["No (Recommended)", "Yes"], "No"],
    [["Run the tests first", "Go ahead"], "Run the tests first"],
    [["Deploy", "Remain on v1"], "Remain on v1"],
    [["Golden hour", "Night"], "Golden hour"],
    [["Run the tests", "Deploy now"], "Run the tests"],
    [["Deploy", "Dry run", "Cancel"], "Dry run"],
    [["Migrate", "Deploy"], "Migrate"],
    [["Deployment plan", "Deploy"], "Deployment plan"],
    [["Yes, after a backup", "No"], "Yes, after a backup"],
    [["Confirm with Sam first", "Deploy"], "Confirm with Sam first"],
    [["Telepítés", "Mégsem"], "Mégsem"],
    [["배포하지 않음", "배포"], "배포하지 않음"],
    [["不要", "部署"], "不要"],
    [
      ["Deploy", "Cancel"],
      ["Deploy", "Cancel"],
    ],
    [YES_NO, "yes, if the tests pass"],
    [YES_NO, "ok?"],
    [YES_NO, "what would that cost"],
    [YES_NO, "skip"],
    [YES_NO, "please"],
    [YES_NO, "…"],
    [YES_NO, ""],
    [YES_NO, null],
    [YES_NO, []],
  ])("offered %j, %j releases nothing", async (choices, answer) => {
    for (const result of [form(choices, answer), flat(choices, answer)]) {
      const host = start({ require_for });
      await brief(host, result);
      expect(await runs(host)).toBe(false);
    }
  });

  it.each([
    { ...form(YES_NO, null, "unanswered"), outcome: "timed_out" },
    { ...form(YES_NO, "Go ahead", "unanswered"), outcome: "undelivered" },
    form(YES_NO, "Go ahead", "skipped"),
    form(YES_NO, "Go ahead", "defaulted"),
    { responses: [...yes.responses, ...form(YES_NO, null, "unanswered").responses] },
    flat(YES_NO, "[user did not respond within 60m]"),
    flat(YES_NO, "[oneshot mode: no user available. Pick the best option from ['Go ahead']]"),
    { error: "Clarify tool is not available in this execution context." },
    {
      responses: [
        ...form(["Run the tests", "Deploy"], "Run the tests").responses,
        ...yes.responses,
      ],
    },
    { responses: [] },
    "Go ahead",
  ])("%j releases nothing", async (result) => {
    const host = start({ require_for });
    await brief(host, result);
    expect(await runs(host)).toBe(false);
  });

  it("takes the user's own words for yes and no", async () => {
    const host = start({
      require_for,
      yes_choice: "Mehet",
      no_choice: "Mégsem",
      no_words: ["várj"],
    });
    expect(await host.decide("pre_tool_call", call("deploy"))).toMatchObject({
      message: expect.stringContaining('["Mehet","Mégsem"]'),
    });
    await brief(host, form(["Mégsem", "Mehet"], "Mehet"));
    expect(await runs(host, "deploy")).toBe(true);
    await brief(host, form(["Várj még", "Telepítés"], "Várj még"));
    expect(await runs(host, "deploy")).toBe(false);
  });
});

describe("what an answer covers", () => {
  it("holds nothing without rules, and only what a rule matches", async () => {
    expect(await runs(start())).toBe(true);
    const host = start({ require_for });
    expect(await runs(host, "ls")).toBe(true);
    expect(await runs(host, "./DEPLOY.sh")).toBe(false);
    expect(await runs(host, "anything", { tool_name: "publish" })).toBe(false);
  });

  it("one call, also among parallel ones", async () => {
    const host = start({ require_for });
    await brief(host, yes);
    const results = await Promise.all([runs(host), runs(host), runs(host, "migrate")]);
    expect(results).toEqual([true, false, false]);
  });

  it("two calls for two agreements, but one for two picked options", async () => {
    for (const [result, expected] of [
      [yes, [true, true, false]],
      [form(["Deploy", "B"], "Deploy"), [true, false, false]],
    ] as const) {
      const host = start({ require_for });
      await brief(host, result);
      await brief(host, result);
      expect([await runs(host), await runs(host), await runs(host)]).toEqual(expected);
    }
  });

  it("the call that was held, and no other", async () => {
    const host = start({ require_for });
    await runs(host, "deploy staging");
    await brief(host, yes);
    expect(await runs(host, "deploy production")).toBe(false);
    expect(await runs(host, "", { args: { timeout: 600, command: "deploy staging" } })).toBe(true);
  });

  it("nothing in another turn, session or home, or after a restart", async () => {
    const host = start({ require_for });
    await brief(host, yes);
    expect(await runs(host, "deploy", { turn_id: "t2" })).toBe(false);
    expect(await runs(host, "deploy", { session_id: "s2" })).toBe(false);
    expect(await runs(start({ require_for }))).toBe(false);
    await host.emit("on_session_end", turn);
    expect(await runs(host)).toBe(false);
    await brief(host, yes);
    await host.restart();
    expect(await runs(host)).toBe(false);
  });

  it("nothing in the next turn of a host without turn ids, and nothing without any id", async () => {
    const host = start({ require_for });
    await brief(host, yes, { turn_id: "" });
    await host.emit("pre_llm_call", { session_id: "s1" });
    expect(await runs(host, "deploy", { turn_id: "" })).toBe(false);
    await brief(host, yes, { turn_id: "", session_id: "" });
    expect(await runs(host, "deploy", { turn_id: "", session_id: "" })).toBe(false);
  });

  it("no call that was written before the option was picked", async () => {
    const host = start({ require_for });
    await brief(host, form(["Deploy to staging", "Deploy to production"], "Deploy to staging"), {
      api_request_id: "r1",
    });
    expect(await runs(host, "deploy production", { api_request_id: "r1" })).toBe(false);
    expect(await runs(host, "deploy staging", { api_request_id: "r2" })).toBe(true);
  });

  it("nothing after a later refusal, until a plain yes", async () => {
    const host = start({ require_for });
    await brief(host, yes);
    await brief(host, form(YES_NO, "Do not run it"));
    expect(await runs(host)).toBe(false);
    await brief(host, form(["Green", "Black"], "Green"));
    expect(await runs(host)).toBe(false);
    await brief(host, yes);
    expect(await runs(host)).toBe(true);
  });

  it("no held call for an option that does not name it, which also takes back a yes", async () => {
    const host = start({ require_for });
    await runs(host);
    await brief(host, yes);
    await brief(host, form(["Remain on v1", "Deploy"], "Remain on v1"));
    expect(await runs(host)).toBe(false);
  });

  it("a whole tool for an option that opens with its name", async () => {
    const host = start({ require_for });
    await brief(host, form(["Publish 1.2", "Cancel"], "Publish 1.2"));
    expect([await runs(host), await runs(host, "", { tool_name: "publish" })]).toEqual([
      false,
      true,
    ]);
  });

  it("nothing while a question is open, unless that question fails to be asked", async () => {
    const host = start({ require_for });
    await brief(host, yes);
    await clarify(host, { question: "Are you sure?" });
    expect(await runs(host)).toBe(false);
    const failure = { tool_name: "clarify", status: "error", result: '{"error":"bad shape"}' };
    await host.emit("post_tool_call", { ...turn, ...failure });
    expect(await runs(host)).toBe(true);
  });

  it("is not used up by a release that the host did not act on", async () => {
    const host = start({ require_for });
    await brief(host, yes);
    await host.decide("pre_tool_call", call("deploy"), { acknowledged: Promise.resolve(false) });
    expect([await runs(host), await runs(host)]).toEqual([true, false]);
  });
});

describe("rules", () => {
  it("shows the held call and the rule's reason in the next question, without secrets", async () => {
    const host = start({ require_for });
    await runs(host, "./deploy.sh --prod");
    await runs(host, "deploy --token abc123");
    expect(await shown(host, "Decision: Ship it?")).toBe(
      "Decision: Ship it?\nWhy it matters: Customers see it at once.\nWaiting to run terminal: ./deploy.sh --prod\nWaiting to run terminal",
    );
  });

  it("never holds clarify or an image, and says so", async () => {
    const host = start({ require_for: ["clarify", "image_generate"] });
    expect(await runs(host, "", { tool_name: "image_generate" })).toBe(true);
    expect(await shown(host, "Which?")).toBe("Decision: Which?");
    expect(host.logs.map(({ message }) => message)).toEqual([
      "require_for, rule 1: clarify is never held; remove the rule",
      "require_for, rule 2: image_generate is never held; remove the rule",
    ]);
  });

  it("holds every call of a tool whose pattern is faulty, and says so", async () => {
    const host = start({ require_for: [{ tool: "terminal", pattern: "deploy(" }] });
    expect(await runs(host, "ls")).toBe(false);
    expect(host.logs[0]?.message).toContain("not a regular expression");
  });

  it.each([
    ...SLIPS.map(([rule, said]) => ({ rule, said, others: true })),
    ...WIDE_SLIPS.map(([rule, said]) => ({ rule, said, others: false })),
  ])("holds the deploy for $rule, names the slip and keeps the next rule", async (slip) => {
    const settings = { require_for: [slip.rule, "release"] };
    const host = start(settings, { tolerant: true });
    expect(await runs(host, "./deploy-prod.sh")).toBe(false);
    expect(await runs(host, "ls")).toBe(slip.others);
    expect(await runs(host, "", { tool_name: "release" })).toBe(false);
    expect(readSettings(plugin, settings).problems).toMatchObject([
      { key: "require_for", message: expect.stringContaining(slip.said) },
    ]);
  });

  it.each([
    [{ tool: "terminal", argument: "command", pattern: "^\\s*\\./deploy.*[a-z]*(x)*" }],
    ["terminal, publish"],
    [require_for],
  ])("finds no fault in %j", async (rules) => {
    expect(readSettings(plugin, { require_for: rules }).problems).toEqual([]);
    expect(await runs(start({ require_for: rules }))).toBe(false);
  });

  it("takes a yes only from an owner or an approver", async () => {
    const released = [];
    for (const user_id of ["1", "2", "3"]) {
      const origin = { platform: "telegram", chat_id: "-5", user_id };
      const host = start({ require_for, approvers: 2 }, { origin, owners: ["1"] });
      await brief(host, yes);
      released.push(await runs(host));
      expect(await runs(host, "ls")).toBe(true);
    }
    expect(released).toEqual([true, true, false]);
  });

  it.for(["1", "2"])("takes no yes in a turn of %s that another has joined", async (user_id) => {
    const origin = { platform: "telegram", chat_id: "-5", user_id, is_joined: true };
    const host = start({ require_for, approvers: 2 }, { origin, owners: ["1"] });
    await brief(host, yes);
    expect(await runs(host)).toBe(false);
  });

  it("refuses a misspelt key", () => {
    expect(() => start({ require_for: [{ tool: "terminal", patern: "x" }] })).toThrow(
      /require_for/,
    );
  });
});
