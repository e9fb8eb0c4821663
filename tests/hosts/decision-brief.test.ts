import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import {
  buildsForSlowSuite,
  callTool,
  type Listener,
  listen,
  needs,
  readFields,
  sendJson,
  useHermes,
  users,
  waitFor,
} from "./support/index.ts";

const YES_NO = ["Go ahead", "Do not run it"];
const ONE_PIXEL_PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const require_for = [
  // Its slips must open the gate neither in Node nor, while Node is down, in the bridge.
  { tool: "Terminal", argument: "comand", pattern: "*deploy*", why: "Customers see this at once." },
  // Rules for these two must have no effect.
  "clarify",
  "image_generate",
];

const builds = buildsForSlowSuite();

describe.each(builds)("decision-brief on Hermes $version", (build) => {
  const imagePrompts: unknown[] = [];
  let painter: Listener | undefined;
  afterAll(() => painter?.close());
  const hermes = useHermes(build, {
    async prepare({ env, scratch }) {
      painter = await listen(async (request, response) => {
        if (request.url !== "/v1/images/generations") return sendJson(response, 404, {});
        imagePrompts.push((await readFields(request)).prompt);
        sendJson(response, 200, { created: 0, data: [{ b64_json: ONE_PIXEL_PNG }] });
      });
      scratch.allowPort(painter.port);
      Object.assign(env, { OPENAI_BASE_URL: `${painter.url}/v1`, OPENAI_API_KEY: "mock" });
      env.HERMES_PLUGINS_NODE = join(scratch.root, "node");
      symlinkSync(process.execPath, env.HERMES_PLUGINS_NODE);
    },
    plugins: ["decision-brief"],
    config: {
      agent: { clarify_timeout: 8 },
      image_gen: { provider: "openai" },
      plugins: { entries: { "decision-brief": { settings: { require_for } } } },
    },
    files: {
      "shop/auth.ts": "export const provider = 'supabase';\n",
      "shop/notes.txt": "Still readable",
    },
  });
  const takesList = build.has("on_human_input_request");
  const ask = (question: string, choices: string[]) =>
    callTool("clarify", takesList ? { questions: [{ question, choices }] } : { question, choices });
  const hasButtons = ({ buttons }: { buttons: unknown[] }) => buttons.length > 0;
  const path = (file: string) => join(hermes.home.path, file);
  const append = (file: string) => callTool("terminal", { command: `echo ran >> ${path(file)}` });
  const timesRun = (file: string) =>
    existsSync(path(file)) ? readFileSync(path(file), "utf8").trim().split("\n").length : 0;
  const lastResults = () =>
    hermes.model.requests
      .findLast(({ kind }) => kind === "turn")
      ?.toolResults.map(({ text }) => text) ?? [];

  it("passes Hermes' own validation", async (context) => {
    needs(context, build, "plugins validate");
    const result = await hermes.run(["plugins", "validate", path("plugins/decision-brief")]);
    expect(result.code, result.output).toBe(0);
  });

  it("asks the auth question with this turn's evidence", async () => {
    hermes.model.when(
      "Add sign-in",
      callTool("skill_view", { name: "decision-brief:decision-brief" }),
      callTool("read_file", { path: path("shop/auth.ts") }),
      ask("Keep Supabase Auth, or build our own?", ["Keep Supabase", "Build our own"]),
      "Auth settled.",
    );
    const chat = hermes.telegram.dm();
    const card = await chat.ask("Add sign-in to the shop, please", hasButtons);
    chat.press(card, "1");
    expect(card.text).toContain(
      "Decision: Keep Supabase Auth, or build our own?\nWhat I found: You asked “Add sign-in to the shop, please” · I read shop/auth.ts",
    );
    expect(card.text).toMatch(/1\. Keep Supabase.*\n2\. Build our own/);
    await chat.waitForMessage("Auth settled.");
    const [skill, , answer] = lastResults();
    expect(skill).toContain("Whether to ask");
    expect(answer).toContain('"user_response": "Keep Supabase"');
    const first = await hermes.model.waitForRequest("Add sign-in");
    expect(first.system + first.userText).toContain(
      'load the skill "decision-brief:decision-brief"',
    );
  });

  it("asks night or golden hour, and lets the image call through", async () => {
    const question =
      "Decision: Night or golden hour?\nWhy it matters: Neon and low sun make different pictures.";
    hermes.model.when(
      "Paint the harbour",
      ask(question, ["Night", "Golden hour"]),
      ({ toolResults }) => {
        const light = /"user_response": "(.*?)"/.exec(toolResults[0]?.text ?? "")?.[1];
        const image = { name: "image_generate", arguments: { prompt: `A harbour, ${light}` } };
        // The newer Hermes keeps this tool behind `tool_call`.
        return takesList
          ? callTool("tool_call", { calls: [image] })
          : callTool(image.name, image.arguments);
      },
      "Painted.",
    );
    const chat = hermes.telegram.dm();
    const card = await chat.ask("Paint the harbour for my poster", hasButtons);
    chat.press(card, "2");
    expect(card.text).toContain(question);
    expect(card.text).not.toContain("What I found");
    await chat.waitForMessage("Painted.");
    expect(imagePrompts, lastResults()[1]).toEqual(["A harbour, Golden hour"]);
    const probe = await chat.ask("/decision_brief_probe", /other sessions/);
    expect(probe.text).toContain("clarify.pre: 2");
    expect(probe.text).toContain("image_generate.pre: 1\nimage_generate.post: 1");
    expect(probe.text).not.toMatch(/harbour|Supabase/);
  });

  it("holds a deploy, shows it, and runs it once for one yes", async () => {
    const deploy = append("deploy-yes");
    hermes.model.when(
      "Release it",
      deploy,
      ask("Release now?", YES_NO),
      deploy,
      deploy,
      "Released.",
    );
    const chat = hermes.telegram.dm();
    const card = await chat.ask("Release it", hasButtons);
    expect(timesRun("deploy-yes")).toBe(0);
    chat.press(card, "1");
    expect(card.text).toContain("Why it matters: Customers see this at once.");
    expect(card.text).toMatch(/Waiting to run terminal: echo ran >> .*deploy-yes/);
    await chat.waitForMessage("Released.");
    expect(timesRun("deploy-yes")).toBe(1);
    expect(lastResults().map((text) => text.includes("Held by"))).toEqual([
      true,
      false,
      false,
      true,
    ]);
  });

  it.each([
    ["refused", "2"],
    ["unanswered", undefined],
  ])("does not run a deploy whose brief was %s", async (name, button) => {
    hermes.model.when(
      `Try ${name}`,
      ask("Release now?", YES_NO),
      append(`deploy-${name}`),
      "Gave up.",
    );
    const chat = hermes.telegram.dm();
    const card = await chat.ask(`Try ${name}`, hasButtons);
    if (button) chat.press(card, button);
    await chat.waitForMessage("Gave up.");
    expect(lastResults()[1]).toContain("No answer in this turn covers it");
    expect(timesRun(`deploy-${name}`)).toBe(0);
  });

  it("counts those five questions, and stores none of their words", async () => {
    const reply = await hermes.telegram.dm().ask("/decisions wide", /asked/);
    expect(reply.text).toMatch(/telegram +5 +4 +1 +50%/);
    const stored = hermes.home.read("plugin-data/decision-brief/decisions.jsonl");
    expect(stored).not.toMatch(/Supabase|harbour|Release|Go ahead/);
  });

  it("tells the owner what is wrong with the rules", async () => {
    const told = () => hermes.telegram.dm().botMessages.find(({ text }) => text.includes("rule 1"));
    expect((await waitFor(told, "the notice")).text).toContain("the tool terminal");
  });

  it("does not run a deploy for a guest's yes", async () => {
    hermes.model.when(
      "As a guest",
      ask("Release now?", YES_NO),
      append("deploy-guest"),
      "Left it.",
    );
    const chat = hermes.telegram.dm(users.friend);
    chat.press(await chat.ask("As a guest", hasButtons), "1");
    await chat.waitForMessage("Left it.");
    expect(lastResults()[1]).toContain("only an owner");
    expect(timesRun("deploy-guest")).toBe(0);
  });

  it("holds a deploy while Node is killed, and every other tool works", async () => {
    const calls = [
      append("deploy-down"),
      append("other"),
      callTool("read_file", { path: path("shop/notes.txt") }),
    ];
    const { pid } = await waitFor(() => hermes.gateway.nodeProcesses()[0], "a Node to kill");
    // Without its program, the bridge cannot start another.
    rmSync(hermes.env.HERMES_PLUGINS_NODE);
    process.kill(pid, "SIGKILL");
    hermes.model.when("Without Node", ...calls, "Carried on.");
    await hermes.telegram.dm().ask("Without Node", "Carried on.");
    const [deploy, , file] = lastResults();
    expect(deploy).toContain("cannot check for one right now");
    expect([timesRun("deploy-down"), timesRun("other")]).toEqual([0, 1]);
    expect(file).toContain("Still readable");
  });
});
