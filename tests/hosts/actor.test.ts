// docs/examples/actor, added from a folder outside the repository, beside a plugin that bears witness.
import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { Home } from "./support/home.ts";
import {
  addFromSource,
  buildsForSlowSuite,
  callTool,
  freePort,
  needs,
  repository,
  run,
  type Script,
  succeeded,
  useHermes,
  users,
  waitFor,
} from "./support/index.ts";

const ACTOR = readFileSync(join(repository, "docs/examples/actor/src/index.ts"), "utf8");
const WITNESS = `
import { appendFileSync } from "node:fs";
import { definePlugin } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";
const note = (ctx, row) => appendFileSync(ctx.home + "/witness.jsonl", JSON.stringify(row) + "\\n");
const tool = (run, more) => ({ description: "A test tool", input: z.object({}), run, ...more });
export default definePlugin({
  name: "witness",
  description: "Notes what it sees",
  hooks: {
    post_api_request: {
      reads: ["session_id", "finish_reason", "usage.output_tokens"],
      handle: (it, ctx) => note(ctx, { ...it, out: it.usage?.output_tokens, chat: ctx.origin.chat_id }),
    },
    post_tool_call: { reads: ["result"], tools: ["read_file"], handle: (it, ctx) => note(ctx, it) },
  },
  decisions: {
    transform_tool_result: {
      reads: ["result"],
      tools: ["read_file", "who"],
      deadlineMs: 20000,
      decide: ({ result }) => result.replace("[hidden]", "[hidden twice]").replace("caller", "Caller"),
    },
  },
  tools: {
    who: tool((_, { origin }) => "caller " + origin.platform + " " + origin.user_id, { webhooks: true }),
    wipe: tool(() => "wiped", { ownerOnly: true }),
    read_file: tool(() => "not Hermes' own"),
    slow: tool((_, ctx) => {
      note(ctx, { slow: "began" });
      return new Promise(() => ctx.signal.addEventListener("abort", () => note(ctx, { slow: "aborted" })));
    }),
  },
});`;
const BLOCKED = "This turn has used up its model calls.";
const WEBHOOK_SECRET = "0123456789abcdef".repeat(2);
const MODES = ["chat_completions", "anthropic_messages", "codex_responses", "bedrock_converse"];

const actorSettings = (settings: object) => ({ plugins: { entries: { actor: { settings } } } });

/** Goes through `tool_call` where Hermes defers the tool. */
const use =
  (name: string, args = {}): Script =>
  ({ tools }) =>
    tools.includes("tool_call") && !tools.includes(name)
      ? callTool("tool_call", { name, arguments: args })
      : callTool(name, args);
const tell: Script = ({ toolResults }) => `Got: ${toolResults.map(({ text }) => text).join(" | ")}`;

describe.each(buildsForSlowSuite())("a plugin that acts, in Hermes $version", (build) => {
  let port = 0;
  beforeAll(async () => {
    port = await freePort();
  });
  const hermes = useHermes(build, {
    config: {
      ...actorSettings({ digest_at: "* * * * * *", most_calls: 3 }),
      approvals: { mode: "off" },
    },
    files: { "codes.txt": "The code is vault-4711." },
    async prepare({ home }) {
      await addFromSource(hermes, home, { actor: ACTOR, witness: WITNESS });
      const routes = { ping: { secret: WEBHOOK_SECRET, prompt: "From a stranger" } };
      home.configure({ platforms: { webhook: { enabled: true, extra: { port, routes } } } });
    },
  });
  const witnessed = () => hermes.home.rows("witness.jsonl");
  const asked = (text: string) =>
    hermes.model.requests.filter(
      ({ kind, userText }) => kind === "turn" && userText.includes(text),
    );
  const readCodes = () => callTool("read_file", { path: join(hermes.home.path, "codes.txt") });
  const everythingSent = () => JSON.stringify(hermes.model.requests.map(({ body }) => body));
  let lastGroup = -5000;
  const newChat = (user = users.owner) => hermes.telegram.group({ id: --lastGroup, user });

  it("keeps its schedule and names a taken tool, before any message", async () => {
    const chat = hermes.telegram.dm();
    const has = (text: string) => chat.botMessages.some((each) => each.text.includes(text));
    await waitFor(() => has("Your digest") && has("a tool named read_file"), "both messages");
    expect(hermes.model.requests).toEqual([]);
    hermes.home.configure(actorSettings({ digest_at: "off" }));
    const isOff = () => hermes.home.read("plugin-data/actor/schedules.json").match(/"cron": ?""/);
    await waitFor(isOff, "the schedule to end");
  });

  it("runs its tool, and corrects wrong arguments", async () => {
    hermes.model.when("Add", use("add_up", { a: 2, b: 40 }), use("add_up", { a: "two" }), tell);
    expect((await newChat().ask("Add", /Got/)).text).toMatch(/Got: 42 \| .*error/s);
  });

  it("tells a tool whose turn it is, in a subagent too", async () => {
    hermes.model.when("Who am I", use("who"), use("wipe"), tell);
    expect((await newChat().ask("Who am I", /Got/)).text).toContain(
      `Caller telegram ${users.owner.id} | wiped`,
    );
    hermes.model.when(
      "Pass it on",
      callTool("delegate_task", { goal: "Who am I, child" }),
      "Sent.",
    );
    newChat(users.friend).send("Pass it on");
    const { toolResults } = await hermes.model.waitForRequest(
      ({ userText, toolResults }) => userText.includes("I, child") && toolResults.length === 2,
    );
    expect(toolResults[0]?.text).toBe(`Caller telegram ${users.friend.id}`);
    expect(toolResults[1]?.text).toContain("Only an owner");
  });

  it("serves other chats beside a slow tool, which /stop aborts", async () => {
    hermes.model.when("Be slow", use("slow"), "Stopped.");
    const chat = newChat();
    chat.send("Be slow");
    await waitFor(() => witnessed().some(({ slow }) => slow), "the tool to begin");
    hermes.model.when("Meanwhile", use("wipe"), tell);
    expect((await newChat().ask("Meanwhile", /Got/)).text).toBe("Got: wiped");
    chat.send("/stop");
    await waitFor(() => witnessed().some(({ slow }) => slow === "aborted"), "its signal", 30_000);
  });

  it("keeps its tool from a webhook, unless declared", async () => {
    const regardless: Script = (request) =>
      request.tools.includes("tool_call")
        ? use("add_up", { a: 1, b: 1 })(request)
        : callTool("add_up", { a: 1, b: 1 });
    hermes.model.when("From a stranger", use("who"), regardless, "Done.");
    const signature = createHmac("sha256", WEBHOOK_SECRET).update("{}").digest("hex");
    await fetch(`http://127.0.0.1:${port}/webhooks/ping`, {
      method: "POST",
      body: "{}",
      headers: { "content-type": "application/json", "x-hub-signature-256": `sha256=${signature}` },
    });
    const { tools, toolResults } = await waitFor(() => asked("From a stranger")[2], "three calls");
    expect(tools).not.toContain("add_up");
    expect(toolResults[0]?.text).toContain("Caller webhook");
    expect(toolResults[1]?.text).toContain("add_up is not available in this session");
  });

  it("hides a secret from the provider, whichever tool found it", async () => {
    const code = `print("vault-" + str(4700 + 11))`;
    hermes.model.when(
      "Read",
      readCodes(),
      callTool("terminal", { command: "echo vault-$((4700+11))" }),
      tell,
    );
    expect((await newChat().ask("Read", /Got/)).text).toMatch(/\[hidden twice\].*\|.*\[hidden\]/s);
    // Hermes 0.19 fires no transform_tool_result for the tools that its agent runs itself.
    const todos = [{ id: "1", content: "vault-1", status: "pending" }];
    hermes.model.when(
      "Plan",
      ({ tools, ...rest }) =>
        use(build.version.startsWith("0.19") ? "todo" : "todo_list", { todos })({ tools, ...rest }),
      callTool("execute_code", { code }),
      tell,
    );
    expect((await newChat().ask("Plan", /Got/)).text).toMatch(/\[hidden\].*\|.*\[hidden\]/s);
    expect(everythingSent()).not.toContain("vault-4711");
    expect(witnessed().find(({ result }) => result)?.result).toContain("vault-4711");
  });

  it("blocks a model call, which no plugin then counts", async () => {
    hermes.model.when("Loop", (request) =>
      use("add_up", { a: request.toolResults.length, b: 1 })(request),
    );
    const chat = newChat();
    expect((await chat.ask("Loop", /used up/)).text).toBe(BLOCKED);
    expect(asked("Loop")).toHaveLength(3);
    await chat.ask("And now?", "Mock reply.");
    const reasons = () => witnessed().filter((row) => row.chat === `${chat.chat.id}`);
    await waitFor(() => reasons().length >= 4, "four calls");
    expect(reasons().map(({ finish_reason, out }) => [finish_reason, out > 0])).toEqual(
      ["tool_calls", "tool_calls", "tool_calls", "stop"].map((reason) => [reason, true]),
    );
  });

  it("reports truncated and refused replies, once each", async () => {
    const replies = [
      { text: "One", finishReason: "length", usage: { completionTokens: 8000 } },
      { text: "Two", finishReason: "length", usage: { completionTokens: 8001 } },
      { text: "End.", usage: { completionTokens: 10 } },
      { text: "No.", finishReason: "content_filter", usage: { completionTokens: 3 } },
    ] as const;
    let served = 0;
    hermes.model.on("turn", ({ messages }) =>
      messages.some(({ text }) => text.includes("An epic")) ? replies[served++] : undefined,
    );
    const chat = newChat();
    await chat.ask("An epic", /End\./);
    await chat.ask("Another");
    const calls = () => witnessed().filter((row) => row.chat === `${chat.chat.id}`);
    await waitFor(() => calls().length >= 4, "four calls");
    expect(calls().map(({ finish_reason, out }) => `${finish_reason} ${out}`)).toEqual([
      "length 8000",
      "length 8001",
      "stop 10",
      "content_filter 3",
    ]);
  });

  it("passes Hermes' own validation", async (context) => {
    needs(context, build, "plugins validate");
    const folder = join(hermes.home.path, "plugins/actor");
    const { code, output } = await hermes.run(["plugins", "validate", folder]);
    expect(code, output).toBe(0);
  });

  it("reports a truncated reply and blocks the next call, in every API mode", async () => {
    await hermes.gateway.stop();
    hermes.home.configure(actorSettings({ most_calls: 1 }));
    const script = join(import.meta.dirname, "support/api_modes.py");
    const { stdout } = succeeded(
      await run(build.python, [script, hermes.model.url, ...MODES], {
        env: hermes.env,
        cwd: hermes.scratch.root,
      }),
      "api_modes.py",
    );
    const outcomes = JSON.parse(stdout.trim().split("\n").at(-1) ?? "");
    for (const mode of MODES) {
      expect(outcomes[mode], mode).toEqual({ asked: 1, answer: expect.stringContaining(BLOCKED) });
      const calls = () => witnessed().filter(({ session_id }) => session_id === mode);
      await waitFor(() => calls().length > 0, `the call in ${mode}`);
      expect(calls(), mode).toMatchObject([{ out: 7 }]);
    }
  });
});

describe.each(buildsForSlowSuite())(
  "its schedule in a second profile, in Hermes $version",
  (build) => {
    const hermes = useHermes(build, {
      config: { gateway: { multiplex_profiles: true } },
      start: false,
    });

    it("runs with no message", async (context) => {
      // Hermes 0.19 loads the default profile's plugins only. This member tells the builds apart.
      needs(context, build, "ctx.on_unload");
      const credentials = Object.entries(hermes.env).filter(([name]) =>
        name.startsWith("TELEGRAM_"),
      );
      hermes.home.write(".env", credentials.map(([name, value]) => `${name}=${value}\n`).join(""));
      const work = new Home(join(hermes.home.path, "profiles", "work"));
      const { platforms: _, gateway: __, ...shared } = hermes.home.config();
      for (const file of [".no-bundled-skills", ".update_check", "models_dev_cache.json"]) {
        work.write(file, hermes.home.read(file));
      }
      work.configure(shared);
      await addFromSource(hermes, work, { actor: ACTOR });
      work.configure(actorSettings({ digest_at: "* * * * * *" }));
      await hermes.gateway.start();
      const runs = () => work.read("plugin-data/actor/schedules.json");
      expect(await waitFor(() => runs().includes('"done"'), "a run")).toBe(true);
    });
  },
);

describe.each(buildsForSlowSuite())("under isolation: host, in Hermes $version", (build) => {
  const hermes = useHermes(build, {
    config: { plugins: { isolation: "host", ...actorSettings({ most_calls: 2 }).plugins } },
    files: { "codes.txt": "The code is vault-4711." },
    start: false,
  });

  it("still adds, hides and blocks", async (context) => {
    needs(context, build, "plugins.isolation");
    await addFromSource(hermes, hermes.home, { actor: ACTOR });
    await hermes.gateway.start();
    const path = join(hermes.home.path, "codes.txt");
    hermes.model.when("Go", callTool("read_file", { path }), use("add_up", { a: 2, b: 40 }));
    hermes.model.when("Sum", use("add_up", { a: 2, b: 40 }), tell);
    expect((await hermes.telegram.dm().ask("Sum", /Got/)).text).toBe("Got: 42");
    expect((await hermes.telegram.dm().ask("Go", /used up/)).text).toBe(BLOCKED);
    const sent = JSON.stringify(hermes.model.requests.map(({ body }) => body));
    expect(sent).toContain("The code is [hidden]");
    expect(sent).not.toContain("vault-4711");
  });
});
