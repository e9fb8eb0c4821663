import { describe } from "vitest";
import { it, PATIENT, PID } from "./support/fixture.ts";

const WATCHER = `${PID}, hooks: { pre_command: { reads: [], handle: () => record("event") } },
  decisions: { pre_tool_call: { reads: [], deadlineMs: 20000, decide: () => void record("decision") } }`;
const NOTER = `decisions: { pre_llm_call: { reads: [], deadlineMs: 20000, decide: () => ({ context: "a note" }) } }`;

describe.concurrent("a call that its caller writes", () => {
  it("passes another plugin's events", async ({ hermes, expect }) => {
    await hermes.add("watcher", WATCHER);
    await hermes.add("noter", NOTER);
    await hermes.start().command("pid");
    expect(
      await hermes.do("paused", {
        steps: [
          ["pre_command", null],
          ["pre_llm_call", null],
        ],
      }),
    ).toEqual({
      verdicts: [{ context: "a note" }],
      queued: ["watcher"],
    });
    await expect.poll(() => hermes.records(), PATIENT).toEqual(["event"]);
  });

  it("does not take another plugin's call past that plugin's events", async ({
    hermes,
    expect,
  }) => {
    await hermes.add("watcher", WATCHER);
    await hermes.add("noter", NOTER);
    await hermes.start().command("pid");
    const steps = [
      ["pre_command", null],
      ["pre_tool_call", "blocked"],
      ["pre_llm_call", "beside"],
    ];
    await hermes.do("paused", { steps });
    expect(hermes.records()).toEqual(["event", "decision"]);
  });

  it("loses no frames that it left to the writer when Hermes exits", async ({ hermes, expect }) => {
    await hermes.add("watcher", WATCHER);
    await hermes.start().command("pid");
    await hermes.do("exit_unsent", { hook: "pre_command", kwargs: {} });
    await expect.poll(() => hermes.records(), PATIENT).toEqual(["event"]);
  });

  it("keeps each plugin's order among events of any size", async ({ hermes, expect }) => {
    const watch = (name: string) =>
      `hooks: { pre_command: { reads: ["command", "args_raw"], handle: ({ command }) => record(["${name}", command]) } }`;
    await hermes.add("watcher", watch("watcher"));
    await hermes.add(
      "decider",
      `${watch("decider")}, decisions: { pre_tool_call: { reads: ["tool_name"], deadlineMs: 20000, decide: ({ tool_name }) => void record(["decider", tool_name]) } }`,
    );
    const ids = Array.from({ length: 300 }, (_, number) => String(number));
    const isDecision = (id: string) => Number(id) % 3 === 2;
    // Some are too large to be written by the caller.
    const calls = ids.map((id) =>
      isDecision(id)
        ? ["pre_tool_call", { tool_name: id }]
        : ["pre_command", { command: id, args_raw: "x".repeat(id.endsWith("7") ? 5000 : 0) }],
    );
    await hermes.start().do("fire_each", { calls });
    const seenBy = (plugin: string) =>
      hermes.records().flatMap(([name, id]) => (name === plugin ? [id] : []));
    expect(seenBy("decider")).toEqual(ids);
    await expect
      .poll(() => seenBy("watcher"), PATIENT)
      .toEqual(ids.filter((id) => !isDecision(id)));
  });
});
