import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HOOKS } from "@hermes/plugin-sdk/host";
import { describe } from "vitest";
import { it, PATIENT, PID } from "./support/fixture.ts";
import { isRunning } from "./support/index.ts";

describe.concurrent("the bridge under python3", () => {
  it("starts one Node for all plugins, on first need, with none of Hermes' secrets", async ({
    hermes,
    expect,
  }) => {
    await hermes.add("one", PID);
    await hermes.add(
      "two",
      `secrets: { MINE: { description: "" } }, commands: { env: { description: "", run: (_, ctx) => JSON.stringify([process.pid, process.env.MINE, process.env.OTHER, ctx.secrets]) } }`,
    );
    hermes.start({ env: { MINE: "m", OTHER: "o" } });
    await hermes.do("inspect");
    expect(hermes.status()).toBeUndefined();
    expect(JSON.parse(await hermes.command("env"))).toEqual([
      Number(await hermes.command("pid")),
      null,
      null,
      { MINE: "m" },
    ]);
  });

  it("sends the declared fields, stamped, with their origin, whatever else the payload holds", async ({
    hermes,
    expect,
  }) => {
    await hermes.add(
      "reader",
      `${PID}, hooks: { post_tool_call: { tools: ["a"], reads: ["args", "result_chars"], handle: (event, ctx) => record([event, ctx.origin, ctx.at > 1e9]) } }`,
    );
    hermes.start();
    const session = { chat_id: "9", platform: "telegram", id: "stale" };
    await hermes.fire("post_tool_call", { tool_name: "b", args: {} });
    await hermes.fire(
      "post_tool_call",
      { tool_name: "a", result: "😀x", session_id: "s" },
      { session },
    );
    const odd = `{"tool_name": "a", "args": {"n": float("nan"), (1, 2): object(), "p": Platform.TELEGRAM, "s": "\\ud800"}}`;
    await hermes.do("evaluate", { hook: "post_tool_call", kwargs: odd });
    await hermes.command("pid");
    expect(hermes.records()).toEqual([
      [{ result_chars: 2 }, { chat_id: "9", platform: "telegram", session_id: "s" }, true],
      [{ args: { n: null, "(1, 2)": null, p: "telegram", s: "\ud800" } }, {}, true],
    ]);
  });

  it("keeps apart the answers of plugins that are asked at once", async ({ hermes, expect }) => {
    const names = ["one", "two", "three"];
    for (const name of names) {
      await hermes.add(name, `commands: { ${name}: { description: "", run: () => "${name}" } }`);
    }
    // As after a partial update: this plugin runs on a copy of the bridge of its own.
    const shim = join(hermes.home, "plugins", "two", "__init__.py");
    writeFileSync(shim, readFileSync(shim, "utf8").replace(/"[0-9a-f]{16}"/, '"another"'));
    expect(await hermes.start().do("together", { names })).toEqual(names);
  });

  it("lets only the first text of a stream cross", async ({ hermes, expect }) => {
    await hermes.add(
      "speed",
      `${PID}, hooks: { on_stream_start: { reads: [], handle() {} }, on_stream_delta: { firstText: true, reads: ["delta"], handle: ({ delta }) => record(delta) } }`,
    );
    hermes.start();
    await hermes.fire("on_stream_delta", { delta: "think", kind: "reasoning" });
    await hermes.fire("on_stream_delta", { delta: "first", kind: "text" }, { times: 50 });
    await hermes.fire("on_stream_start");
    await hermes.fire("on_stream_delta", { delta: "retried" }, { times: 50 });
    await hermes.command("pid");
    expect(hermes.records()).toEqual(["first", "retried"]);
  });

  it.for([false, true])(
    "decides a message without deadlock, and hides strangers (awaited: %s)",
    async (awaits, { hermes, expect }) => {
      const decide = (
        name,
      ) => `needs: ["send"], decisions: { pre_gateway_dispatch: { reads: ["event.text"], deadlineMs: 20000, async decide({ event }, ctx) {
      const { deferred } = await ctx.send({ to: ctx.origin, text: "${name} got " + event.text });
      ctx.afterVerdict((counted) => record(["${name}", counted, !!deferred]));
      return { action: "skip" };
    } } }`;
      await hermes.add("first", `${PID}, ${decide("first")}`);
      await hermes.add("second", decide("second"));
      await hermes.start({ awaits }).command("pid");
      expect((await hermes.message("psst", { user_id: "stranger" })).verdicts).toEqual([]);
      expect((await hermes.message("hello")).verdicts).toEqual([{ action: "skip" }]);
      await expect
        .poll(async () => (await hermes.do("inspect")).sent, PATIENT)
        .toEqual([{ chat_id: "7", text: "first got hello" }]);
      await expect.poll(() => hermes.records(), PATIENT).toEqual([["first", true, !awaits]]);
    },
  );

  it("runs a request in its event's context, even when it fires hooks itself", async ({
    hermes,
    expect,
  }) => {
    await hermes.add(
      "asker",
      `needs: ["model"], hooks: { post_llm_call: { reads: [], handle: async (_, ctx) => record(JSON.parse(await ctx.model.text({ instructions: "", input: "" }))) } }`,
    );
    await hermes.add(
      "nested",
      `decisions: { pre_llm_call: { reads: ["user_message"], deadlineMs: 20000, decide: (event) => ({ context: event.user_message }) } }`,
    );
    await hermes.start().fire("post_llm_call", {}, { session: { chat_id: "42" } });
    await expect.poll(() => hermes.records(), PATIENT).toEqual([["42", [{ context: "nested" }]]]);
  });

  it("keeps an earlier turn's stop from a plugin's model call", async ({ hermes, expect }) => {
    await hermes.add(
      "asker",
      `needs: ["model"], commands: { ask: { description: "", run: (_, ctx) => ctx.model.text({ instructions: "", input: "" }) } }`,
    );
    hermes.start({ staleInterrupts: true, answer: "An answer" });
    expect(await hermes.command("ask")).toBe("An answer");
  });

  it("tells a command its chat, and sends a long reply in parts", async ({ hermes, expect }) => {
    await hermes.add(
      "talker",
      `commands: { talk: { description: "", run: (args, ctx) => [args, ctx.format + " " + ctx.origin.chat_id] } }`,
    );
    hermes.start();
    expect((await hermes.message("/talk one", { thread_id: "3" })).reply).toBe("chat 7");
    expect((await hermes.do("inspect")).sent).toEqual([
      { chat_id: "7", text: "one", thread_id: "3" },
    ]);
    expect(await hermes.command("talk", "two")).toBe("two\n\ntext undefined");
  });

  it("derives a stop where Hermes has no hook for it", async ({ hermes, expect }) => {
    await hermes.add(
      "stops",
      `${PID}, hooks: { agent_loop_stopped: { reads: ["session_key", "invalidation_reason"], handle: (event) => record(event) } }`,
    );
    hermes.start({ hooks: Object.keys(HOOKS).filter((hook) => hook !== "agent_loop_stopped") });
    const session = { key: "key:7", chat_id: "7", platform: "telegram" };
    await hermes.message("/stop");
    for (const [turn_id, said] of [
      ["interrupted by text", "wait"],
      ["stopped", "/new"],
    ]) {
      await hermes.fire("pre_llm_call", { turn_id }, { session });
      await hermes.message(said);
      await hermes.message("the next message");
      await hermes.fire("on_session_end", { turn_id, interrupted: true }, { session });
    }
    await hermes.command("pid");
    expect(hermes.records()).toEqual([
      { session_key: "key:7", invalidation_reason: "new_command" },
    ]);
    expect((await hermes.do("inspect")).hooks).not.toContain("agent_loop_stopped");
  });

  it("keeps the last event of a run that skips atexit", async ({ hermes, expect }) => {
    await hermes.add(
      "last",
      `hooks: { pre_command: { reads: ["command"], handle: (event) => record(event) } }, stop: () => record("stopped")`,
    );
    await hermes
      .start({ gateway: false })
      .do("exit", { hook: "pre_command", kwargs: { command: "bye" } });
    await expect.poll(() => hermes.records(), PATIENT).toEqual([{ command: "bye" }, "stopped"]);
  });

  it("ends Node when Hermes is killed, although a plugin holds a timer", async ({
    hermes,
    expect,
  }) => {
    await hermes.add("clingy", `${PID}, start() { setInterval(() => {}, 100); }`);
    const pid = Number(await hermes.start().command("pid"));
    hermes.process.kill("SIGKILL");
    await once(hermes.process, "exit");
    await expect.poll(() => isRunning(pid), PATIENT).toBe(false);
  });

  it("picks up unfinished work when a gateway starts, without an event", async ({
    hermes,
    expect,
  }) => {
    await hermes.add(
      "poster",
      `needs: ["send"], commands: { post: { description: "", run: (text, ctx) => ctx.outbox.add({ to: { platform: "telegram", chat_id: "7" }, text }) } }`,
    );
    await hermes.start({ gateway: false }).command("post", "later");
    await hermes.stop();
    hermes.start();
    await expect
      .poll(async () => (await hermes.do("inspect")).sent, PATIENT)
      .toEqual([{ chat_id: "7", text: "later" }]);
  });

  it("restarts Node for changed code and after a reload, leaving one process", async ({
    hermes,
    expect,
  }) => {
    await hermes.add(
      "changing",
      `commands: { say: { description: "", run: () => "old " + process.pid } }`,
    );
    const first = await hermes.start().command("say");
    const entry = join(hermes.home, "changing.mjs");
    writeFileSync(entry, readFileSync(entry, "utf8").replace('"old ', '"newer '));
    await expect.poll(() => hermes.command("say"), PATIENT).toMatch(/^newer/);
    const second = await hermes.command("say");
    await hermes.do("reload");
    const pids = [first, second, await hermes.command("say")].map((reply) =>
      Number(reply.split(" ")[1]),
    );
    await expect.poll(() => pids.map(isRunning), PATIENT).toEqual([false, false, true]);
  });
});
