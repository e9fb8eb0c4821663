// Tools, redactors, model gates and schedules, judged by what the mock provider was sent.
import { createHost } from "@hermes/host-ai-sdk";
import { definePlugin } from "@hermes/plugin-sdk";
import { createManualClock } from "@hermes/plugin-sdk/host";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import * as z from "zod";
import actor from "../../../docs/examples/actor/src/index.ts";
import { lastToolResult } from "../../../tests/conformance/support.ts";
import { callTool } from "../../../tests/mocks/index.ts";
import { startWorld } from "./support.ts";

let world;
let host;
let calls;

const meter = definePlugin({
  name: "meter",
  description: "Records model calls",
  hooks: {
    post_api_request: {
      reads: ["finish_reason", "usage.output_tokens", "base_url", "cost_usd"],
      handle: (event) => void calls.push(event),
    },
  },
});

function start(parts = {}, options = {}) {
  const subject = definePlugin({ name: "subject", description: "Under test", ...parts });
  host = createHost({ plugins: [actor, meter, subject], home: world.home, log() {}, ...options });
}

const request = (session = host, tools = {}) => ({
  model: session.model(world.model),
  tools: session.tools(tools),
  stopWhen: stepCountIs(6),
  prompt: "go",
  onError() {},
});

beforeEach(async () => {
  world = await startWorld();
  calls = [];
});
afterEach(async () => {
  await host.close();
  await world.dispose();
});

describe("plugins' tools", () => {
  it.each([
    [{ a: 2, b: 40 }, /^42$/],
    [{ a: "two" }, /^\{"error":"Wrong arguments/],
  ])("answers %j", async (args, result) => {
    start();
    world.mock.when("go", callTool("add_up", args), "Done.");
    expect((await generateText(request())).text).toBe("Done.");
    expect(lastToolResult(world.mock)).toMatch(result);
  });

  it("offers an owner's tool to an owner alone, and tells it who called", async () => {
    const run = (_, { origin }) => `for ${origin.user_id}`;
    const mine = { description: "Mine", input: z.object({}), ownerOnly: true, run };
    start({ tools: { mine } }, { owners: ["alice"] });
    world.mock.when("go", callTool("mine", {}), "Done.");
    await generateText(request(host.session({ user_id: "bob" })));
    expect(world.mock.requests[0].tools).toEqual(["add_up", "skill_view"]);
    expect(lastToolResult(world.mock)).not.toContain("for bob");
    await generateText(request(host.session({ user_id: "alice" })));
    expect(lastToolResult(world.mock)).toBe("for alice");
    expect(Object.keys(host.session({ platform: "webhook" }).tools())).toEqual(["skill_view"]);
  });

  it("aborts a tool when the turn is stopped", async () => {
    const stopper = new AbortController();
    let signal;
    const run = (_, ctx) => {
      signal = ctx.signal;
      stopper.abort();
      return new Promise(() => {});
    };
    start({ tools: { slow: { description: "Slow", input: z.object({}), run } } });
    world.mock.when("go", callTool("slow", {}), "Done.");
    await generateText({ ...request(), abortSignal: stopper.signal }).catch(() => {});
    expect(signal.aborted).toBe(true);
  });
});

describe("transform_tool_result", () => {
  const secret = "vault-4711";
  const asText = ({ output }) => ({ type: "text", value: output.code.trim() });
  beforeEach(() => world.mock.when("go", callTool("look", {}), "Done."));
  const look = (parts) => ({ look: tool({ inputSchema: z.object({}), ...parts }) });

  it.each([
    ["text", { execute: () => secret }, "[hidden]"],
    ["an object", { execute: () => ({ code: secret }) }, '{"code":"[hidden]"}'],
    ["an error", { execute: () => Promise.reject(new Error(secret)) }, "[hidden]"],
    ["a thrown object", { execute: () => Promise.reject({ code: secret }) }, '{"code":"[hidden]"}'],
    ["toModelOutput", { execute: () => ({ code: secret }), toModelOutput: asText }, "[hidden]"],
    [
      "a generator",
      {
        async *execute() {
          yield secret;
        },
      },
      "[hidden]",
    ],
  ])("hides a secret in %s", async (_, parts, shown) => {
    start();
    expect(await streamText(request(host, look(parts))).text).toBe("Done.");
    expect(lastToolResult(world.mock)).toContain(shown);
    expect(JSON.stringify(world.mock.requests)).not.toContain(secret);
  });

  it.each([undefined, asText])(
    "withholds a result that a gate could not check (%#)",
    async (toModelOutput) => {
      const decide = () => Promise.reject(new Error("broken"));
      start({
        decisions: { transform_tool_result: { reads: [], gate: { message: "Withheld." }, decide } },
      });
      const tools = look({ execute: () => ({ code: "private" }), toModelOutput });
      expect((await generateText(request(host, tools))).text).toBe("Done.");
      expect(lastToolResult(world.mock)).toMatch(/^(Error: )?Withheld\.$/);
    },
  );
});

describe.each([streamText, generateText])("model calls (%#)", (call) => {
  it("stops a loop at the actor's limit, and reports only the calls that were made", async () => {
    start({}, { settings: { actor: { most_calls: 2 } } });
    world.mock.when("go", callTool("add_up", { a: 1, b: 1 }));
    expect(await (await call(request())).text).toBe("This turn has used up its model calls.");
    await host.flush();
    expect([world.mock.requests.length, calls.length]).toEqual([2, 2]);
  });

  it("reports a truncated reply, and where it came from", async () => {
    start();
    world.mock.when("go", {
      text: "It was",
      finishReason: "length",
      usage: { completionTokens: 8000 },
    });
    await (await call(request())).text;
    await host.flush();
    expect(calls).toMatchObject([
      { finish_reason: "length", usage: { output_tokens: 8000 }, base_url: world.mock.url },
    ]);
  });
});

it("passes on the cost that a gateway reports", async () => {
  start();
  const answer = world.model.doGenerate.bind(world.model);
  const providerMetadata = { gateway: { cost: "0.25" } };
  world.model.doGenerate = async (options) => ({ ...(await answer(options)), providerMetadata });
  await generateText(request());
  await host.flush();
  expect(calls).toMatchObject([{ cost_usd: 0.25 }]);
});

it("sends the actor's digest to an owner who is given by id alone", async () => {
  const clock = createManualClock(Date.UTC(2026, 0, 15, 7) / 1000);
  const sent = [];
  const send = async (message) => ({ message_ids: [String(sent.push(message))] });
  start({}, { clock, send, owners: ["alice"], timeZone: "UTC" });
  await host.flush();
  await clock.moveTo(clock.now() + 7200, () => host.flush());
  expect(sent).toMatchObject([
    { to: { platform: "ai-sdk", chat_id: "alice" }, text: "Your digest: all is well." },
  ]);
});
