import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, vi } from "vitest";
import { it, PATIENT, PID } from "./support/fixture.ts";
import type { FakeHermes } from "./support/index.ts";

const NO_NODE = { env: { HERMES_PLUGINS_NODE: "/nowhere/node" } };
const CALL = { session_id: "s", turn_id: "t", api_request_id: "t:api:1", model: "m" };
const BLOCK = `{ action: "block", message: "No." }`;
const SETTINGS = `settings: z.object({ on: z.any().optional(), strict: z.any().optional() })`;
const settingsOf = (name: string, settings: object) => ({
  plugins: { entries: { [name]: { settings } } },
});
const eventually = (check: () => Promise<void>) => vi.waitFor(check, 20_000);
const sent = async (hermes: FakeHermes): Promise<string[]> =>
  (await hermes.do("inspect")).sent.map(({ text }) => text);

describe.concurrent("a gate on model calls", () => {
  it("has seen the call before, and a stand-in is a call for no plugin", async ({ hermes }) => {
    await hermes.add(
      "cap",
      `hooks: { post_api_request: { reads: [], async handle() {
        await new Promise((done) => setTimeout(done, 50)); globalThis.spent = true; } } },
      decisions: { llm_execution: { reads: [], deadlineMs: 20000, decide: () => globalThis.spent && ${BLOCK} } }`,
    );
    await hermes.add(
      "watcher",
      `${PID}, hooks: { post_api_request: { reads: ["api_request_id"], handle: (it) => record(it.api_request_id) } }`,
    );
    hermes.start();
    const second = { ...CALL, api_request_id: "t:api:2" };
    expect(await hermes.fire("llm_execution", CALL)).toEqual([]);
    await hermes.fire("post_api_request", CALL);
    expect(await hermes.fire("llm_execution", second)).toEqual([
      { action: "block", message: "No." },
    ]);
    await hermes.fire("post_api_request", second);
    await hermes.command("pid");
    expect(hermes.records()).toEqual(["t:api:1"]);
  });

  it("follows `onlyWith` and `gate.onlyWith` as settings change", PATIENT, async ({ hermes }) => {
    await hermes.add(
      "cap",
      `${SETTINGS}, decisions: { llm_execution: { reads: [], onlyWith: "on",
        gate: { message: "Held.", onlyWith: "strict" }, decide() {} } }`,
    );
    hermes.start(NO_NODE);
    const held = [{ action: "block", message: "Held." }];
    for (const off of [{ on: "false" }, { strict: "Off" }, { on: [] }, { on: null }]) {
      for (const [change, verdicts] of [
        [{}, held],
        [off, []],
      ]) {
        const config = settingsOf("cap", { on: [1], strict: "yes", ...change });
        writeFileSync(join(hermes.home, "config.yaml"), JSON.stringify(config));
        await eventually(async () =>
          expect(await hermes.fire("llm_execution", CALL)).toEqual(verdicts),
        );
      }
    }
  });

  it.for(["process.exit(1)", "throw new Error('boom')"])(
    "lets the call go on after %s, and tells the owner",
    PATIENT,
    async (fault, { hermes }) => {
      await hermes.add(
        "cap",
        `decisions: { llm_execution: { reads: [], deadlineMs: 20000, decide() { ${fault} } } }`,
      );
      expect(await hermes.start().fire("llm_execution", CALL)).toEqual([]);
      await eventually(async () =>
        expect(await sent(hermes)).toContainEqual(expect.stringMatching(/cap.*went on unchecked/s)),
      );
    },
  );
});

it.for(["/nowhere/node", "/usr/bin/false"])(
  "tells the owner without Node what stands still, if Node is %s",
  PATIENT,
  async (node, { hermes }) => {
    await hermes.add(
      "cap",
      `schedules: { daily: { cron: "0 8 * * *", run() {} } },
      decisions: { llm_execution: { reads: [], decide: () => (${BLOCK}) } }`,
    );
    hermes.start({ env: { HERMES_PLUGINS_NODE: node } });
    expect(await hermes.fire("llm_execution", CALL, { times: 3 })).toEqual([]);
    const text = expect.stringMatching(/schedules do not run.*calls go on unchecked/s);
    await eventually(async () =>
      expect((await hermes.do("inspect")).sent).toEqual([{ chat_id: "7", text }]),
    );
  },
);

it("starts no Node for a turn that no plugin asked to see", PATIENT, async ({ hermes }) => {
  await hermes.add("plain", `${PID}, lazyStart: true, start: () => record("started")`);
  await hermes.add(
    "unset",
    `${SETTINGS}, decisions: { llm_execution: { reads: [], onlyWith: "on", decide: () => (${BLOCK}) } }`,
  );
  expect(await hermes.start().fire("llm_execution", CALL)).toEqual([]);
  expect(await hermes.fire("transform_tool_result", { result: "text" })).toEqual([]);
  await eventually(async () => expect(hermes.status()?.node).toMatchObject({ starts: 0 }));
  // These only note who is calling, in Python.
  const noters = ["pre_gateway_dispatch", "pre_llm_call", "subagent_start"];
  expect((await hermes.do("inspect")).hooks).toEqual(noters);
});

it("makes no round trip in a turn that a plugin only watches", PATIENT, async ({ hermes }) => {
  const watched = ["pre_llm_call", "post_api_request", "post_tool_call", "on_session_end"];
  const hooks = watched.map((hook) => `${hook}: { reads: [], handle: () => record("${hook}") }`);
  await hermes.add("watcher", `${PID}, hooks: { ${hooks} }`);
  await hermes.start().command("pid");
  const turn = watched.flatMap((hook) => [hook, "llm_execution", "transform_tool_result"]);
  // A call to Node would take the plugin's earlier events out of the queue with it.
  expect(await hermes.do("paused", { steps: turn.map((hook) => [hook, null]) })).toEqual({
    verdicts: [],
    queued: watched.map(() => "watcher"),
  });
  await eventually(async () => expect(hermes.records()).toEqual(watched));
});

describe.concurrent("tools", () => {
  const TOOLS = `${PID}, tools: {
    who: { description: "Who", input: z.object({ n: z.number().default(0) }), run: (_, ctx) => ctx.origin },
    terminal: { description: "Taken", input: z.object({}), run() {} },
    wipe: { description: "Wipes", input: z.object({}), ownerOnly: true, run: () => "wiped" },
    late: { description: "Late", input: z.object({}), deadlineMs: 50, run: () => new Promise(() => {}) },
    long: { description: "Long", input: z.object({}), run: () => new Promise((done) => setTimeout(done, 12000, "done")) },
    slow: { description: "Slow", input: z.object({}), run: (_, { signal }) =>
      new Promise(() => signal.addEventListener("abort", () => record("aborted"))) } }`;
  const call = (hermes: FakeHermes, name: string, more = {}): Promise<string> =>
    hermes.do("tool", { name, args: {}, ...more });
  const from = (user_id: string) => ({ session: { platform: "telegram", user_id } });

  it("know their caller, and fail with a short error", PATIENT, async ({ hermes }) => {
    await hermes.add("kit", TOOLS);
    hermes.start();
    expect(JSON.parse(await call(hermes, "who", from("8")))).toEqual(from("8").session);
    expect(await call(hermes, "who", { args: { n: "x" } })).toMatch(/error.*Wrong arguments/);
    expect(await call(hermes, "wipe", from("8"))).toMatch(/error.*Only an owner/);
    expect(await call(hermes, "wipe", from("7"))).toBe("wiped");
    expect(await call(hermes, "late")).toMatch(/error.*no answer within 0.05 s/);
    expect(await call(hermes, "slow", { stop_after: 2 })).toMatch(/error.*stopped/);
    await eventually(async () => expect(hermes.records()).toEqual(["aborted"]));
    await expect(call(hermes, "terminal")).rejects.toThrow(/KeyError/);
    await eventually(async () =>
      expect(await sent(hermes)).toEqual([
        expect.stringMatching(/already has a tool named terminal/),
      ]),
    );
  });

  it("may take longer than Node may be silent", PATIENT, async ({ hermes }) => {
    await hermes.add("kit", TOOLS);
    expect(await call(hermes.start(), "long")).toBe("done");
  });

  it("are refused to a webhook's subagent, which inherits no variables", async ({ hermes }) => {
    await hermes.add("kit", TOOLS);
    await hermes.start().fire("pre_llm_call", { session_id: "hook", platform: "webhook" });
    await hermes.fire("subagent_start", { parent_session_id: "hook", child_session_id: "child" });
    await hermes.fire("pre_llm_call", { session_id: "child", task_id: "t", platform: "subagent" });
    expect(await call(hermes, "who", { session_id: "child" })).toMatch(/not available/);
    expect(await call(hermes, "who", { session_id: "new", task_id: "t" })).toMatch(/not available/);
  });

  it("say so while Node is down", async ({ hermes }) => {
    await hermes.add("kit", TOOLS);
    expect(await call(hermes.start(NO_NODE), "who")).toMatch(/who is not working.*did not run/);
  });
});

describe.concurrent("changes to a tool's result", () => {
  const changer = (change: string, rest = "") =>
    `decisions: { transform_tool_result: { reads: ["result"], deadlineMs: 20000, decide: ({ result }) => ${change}, ${rest} } }`;
  const change = (hermes: FakeHermes, result: unknown, tool_name = "terminal") =>
    hermes.fire("transform_tool_result", { tool_name, result });

  it.for([
    ["middleware", {}],
    ["the hook, in a plugin host", { HERMES_PLUGIN_HOST_PROCESS: "1" }],
  ])("compose in order through %s", async ([, env], { hermes }) => {
    await hermes.add("a", changer(`result === "wipe" ? "" : result + "a"`));
    await hermes.add("b", changer(`result && result + "b"`));
    expect(await change(hermes.start({ env }), "x")).toEqual(["xab"]);
    expect(await change(hermes, "wipe")).toEqual([""]);
  });

  it("reach the text of a multimodal result", async ({ hermes }) => {
    await hermes.add("a", changer("result.toUpperCase()"));
    const image = { type: "image_url", image_url: { url: "data:x" } };
    const of = (text: string) => ({ content: [{ type: "text", text }, image], text_summary: text });
    expect(await change(hermes.start(), of("x"))).toEqual([of("X")]);
  });

  it("fail closed while Node is down, for the tools that a gate covers", async ({ hermes }) => {
    await hermes.add("a", changer("result", `tools: ["terminal"], gate: { message: "Withheld." }`));
    await hermes.add("b", changer("result"));
    expect(await change(hermes.start(NO_NODE), "secret")).toEqual(["Withheld."]);
    expect(await change(hermes, "other", "memory")).toEqual([]);
  });
});

it(
  "keeps schedules and timers with no event, also after Node dies",
  PATIENT,
  async ({ hermes }) => {
    await hermes.add(
      "clock",
      `schedules: { tick: { cron: "* * * * * *", run: () => record(["tick", process.pid]) } }`,
    );
    await hermes.add(
      "timer",
      `start(ctx) { ctx.after(0.1, () => record(["timer", process.pid])); }`,
    );
    const pids = (kind: string): number[] => [
      ...new Set(hermes.records().flatMap(([each, pid]) => (each === kind ? [pid] : []))),
    ];
    const counts = () => [pids("tick").length, pids("timer").length];
    hermes.start();
    await eventually(async () => expect(counts()).toEqual([1, 1]));
    process.kill(pids("tick")[0], "SIGKILL");
    await eventually(async () => expect(counts()).toEqual([2, 2]));
  },
);
