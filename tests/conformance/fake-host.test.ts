import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { conformanceSuite, type HostDriver, type HostSetup } from "@hermes/plugin-sdk/conformance";
import { type HostDeclaration, isDecidingHook } from "@hermes/plugin-sdk/host";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { describe, expect, it } from "vitest";
import {
  type Fire,
  itConforms,
  origin,
  PLAYED_HOOKS,
  playCommand,
  playReaction,
  playTurn,
} from "./support.ts";

const declaration: HostDeclaration = {
  name: "the fake host",
  hooks: PLAYED_HOOKS,
  services: ["send", "model", "skills"],
  features: ["resident", "tools"],
};

function start(setup: HostSetup, distort = (fire: Fire) => fire): HostDriver {
  const { plugin, settings, secrets, sideAnswer } = setup;
  const home = mkdtempSync(join(tmpdir(), "conformance-"));
  const options = { plugins: [plugin], settings: { [plugin.name]: settings } };
  const host = createFakeHost({ ...options, secrets, home, origin });
  host.answerWith(sideAnswer);
  const fire = distort((hook, payload) =>
    isDecidingHook(hook) ? host.decide(hook, payload) : host.emit(hook as never, payload),
  );
  return {
    home,
    turn: (script) => playTurn(fire, script, (name, args) => host.tool(name, args)),
    passTime: (seconds) => host.advance(seconds),
    command: (line) => playCommand(fire, line).then(() => host.command(line)),
    react: async (emoji) => void (await playReaction(fire, emoji)),
    received: () => host.sent.map(({ text }) => text),
    stop: () => host.close(),
    dispose: () => rmSync(home, { recursive: true }),
  };
}

describe("the fake host", () => itConforms({ declaration, start, actions: true }));

describe("a faulty host", () => {
  async function failures(distort: (fire: Fire) => Fire, changes: Partial<HostDeclaration> = {}) {
    const suite = conformanceSuite({
      declaration: { ...declaration, ...changes },
      start: (setup) => start(setup, distort),
      patienceMs: 0,
      actions: true,
    });
    const failed: string[] = [];
    for (const { name, run } of suite.checks) await run().catch(() => failed.push(name));
    await suite.close();
    return failed;
  }
  const ignoringToolVerdicts =
    (fire: Fire): Fire =>
    async (hook, payload) => {
      const verdict = await fire(hook, payload);
      return hook === "pre_tool_call" ? undefined : verdict;
    };

  it("fails for ignoring a verdict, unless it declares that", async () => {
    expect(await failures(ignoringToolVerdicts)).toEqual([
      "pre_tool_call can change the arguments",
      "pre_tool_call can block a call, and the turn goes on",
    ]);
    expect(await failures(ignoringToolVerdicts, { watchOnly: ["pre_tool_call"] })).toEqual([]);
  });

  it("fails for reporting a stop as a provider error", async () => {
    const failed = await failures((fire) => async (hook, payload) => {
      if (hook === "agent_loop_stopped") await fire("api_request_error", payload);
      return fire(hook, payload);
    });
    expect(failed).toEqual(["a stop is one stop and no error"]);
  });

  it.each([
    ["transform_tool_result", /^transform_tool_result changes/],
    ["llm_execution", /^llm_execution can block/],
  ])("fails for ignoring the verdict of %s", async (ignored, check) => {
    const failed = await failures((fire) => async (hook, payload) => {
      const verdict = await fire(hook, payload);
      return hook === ignored ? undefined : verdict;
    });
    expect(failed).toEqual([expect.stringMatching(check)]);
  });

  it("is asked nothing new of a driver that does not offer actions", () => {
    const { notApplicable } = conformanceSuite({ declaration, start });
    const added = notApplicable.filter((name) =>
      /plugin's tool|schedule|_result|llm_exec/.test(name),
    );
    expect(added).toHaveLength(5);
  });

  it("fails for times in milliseconds", async () => {
    const failed = await failures(
      (fire) => (hook, payload) => fire(hook, { ...payload, ended_at: Date.now() }),
    );
    expect(failed).toEqual(["post_api_request gives the provider's usage, and times in seconds"]);
  });

  it("fails for declaring too much or too little", async () => {
    expect(await failures((fire) => fire, { features: ["resident", "message_ids"] })).toEqual([
      "ctx.host.has agrees with the declaration",
      "message_sent ties a reply's id to its turn",
    ]);
    const hooks = PLAYED_HOOKS.filter((hook) => hook !== "post_llm_call");
    expect(await failures((fire) => fire, { hooks })).toEqual([
      "fires no hook that it does not declare",
    ]);
  });
});
