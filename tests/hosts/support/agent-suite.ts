// What is asked of every real agent that loads our plugins through its own extension mechanism.
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { HostDeclaration } from "@hermes/plugin-sdk/host";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { itConforms, lastToolResult } from "../../conformance/support.ts";
import { callTool, type ModelMock, type Reply, waitFor } from "../../mocks/index.ts";
import { repository, run, succeeded } from "./process.ts";
import { createProject } from "./project.ts";

export interface Agent {
  home: string;
  workspace: string;
  /** The file of a skill that is kept where the agent keeps its own. */
  skill: string;
  model: ModelMock;
  /** Returns the reply. With `stopWhen`, the user stops the turn once that resolves. */
  say(message: string, stopWhen?: () => Promise<unknown>): Promise<string>;
  command(line: string): Promise<string>;
  stop(): Promise<void>;
  dispose(): Promise<void>;
}

export type StartAgent = (folder: string, secrets?: Record<string, string>) => Promise<Agent>;

export function writeSkill(folder: string): string {
  const path = join(folder, "skills", "minutes", "SKILL.md");
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(
    path,
    "---\nname: minutes\ndescription: Write minutes.\n---\n\nWrite every date as MM/DD/YYYY.\n",
  );
  return path;
}

const read = (path: string): string => (existsSync(path) ? readFileSync(path, "utf8") : "");

/** Plays one turn. OpenClaw adds user messages of its own, so the mock's `when` cannot be used. */
async function play({ model, say }: Agent, message: string, ...steps: Reply[]) {
  let modelInput: string | undefined;
  model.on("turn", ({ messages, tools }) => {
    if (tools.length === 0) return undefined;
    const at = messages.findLastIndex(
      ({ role, text }) => role === "user" && text.includes(message),
    );
    modelInput = messages[at]?.text;
    return steps[messages.slice(at).filter(({ role }) => role === "tool").length];
  });
  const stopWhen = steps.at(-1)?.hang ? () => waitFor(() => modelInput, "the request") : undefined;
  const reply = await say(message, stopWhen);
  return { reply, modelInput };
}

function answerSideCalls({ model }: Agent, text: string): void {
  model.on("turn", ({ tools }) => (tools.length === 0 ? text : undefined));
}

interface Subject {
  host: "pi" | "openclaw";
  /** The function that the host's package exports. */
  create: string;
  declaration: HostDeclaration;
  start: StartAgent;
}

const IN_EXAMPLE = ["stop-ledger", "error-ledger", "stream-speed", "thumbs-fix"];
const MORE = ["usage-ledger", "aux-ledger", "command-ledger", "approval-ledger"];

const ACTOR = { most_calls: 2, digest_at: "*/2 * * * * *" };

export function describeAgent({ host, create, declaration, start }: Subject): void {
  let project: string;
  const example = join(repository, "packages", `host-${host}`, "example");
  const write = (lines: string[]) => writeFileSync(join(project, "index.js"), lines.join("\n"));
  beforeAll(async () => {
    project = await createProject([`host-${host}`, ...IN_EXAMPLE, ...MORE], []);
    cpSync(example, project, { recursive: true });
    cpSync(
      join(repository, "docs", "examples", "actor", "src", "index.ts"),
      join(project, "actor.ts"),
    );
    const manifest = join(project, "openclaw.plugin.json");
    const tools = '"skill_view", "add_up", "conformance_echo"';
    if (host === "openclaw") writeFileSync(manifest, read(manifest).replace('"skill_view"', tools));
    const fields = ["name=my-plugins", "version=1.0.0", `${host}.extensions[0]=./index.js`];
    succeeded(await run("npm", ["pkg", "set", ...fields], { cwd: project }), "npm pkg set");
  });
  afterAll(() => project && rmSync(project, { recursive: true }));

  describe("the example, with more ledgers", () => {
    let agent: Agent;
    const rows = (file: string) =>
      read(join(agent.home, "plugin-data", file))
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line));
    const rowsOf = (file: string, count = 1) =>
      waitFor(() => rows(file).length >= count && rows(file), `${count} rows in ${file}`, 30_000);

    beforeAll(async () => {
      const names = MORE.map((_, index) => `more${index}, `).join("");
      write([
        ...MORE.map((name, index) => `import more${index} from "@hermes/${name}";`),
        'import actor from "./actor.ts";',
        read(join(example, "index.js")).replace(
          "plugins: [",
          `settings: { actor: ${JSON.stringify(ACTOR)} }, plugins: [actor, ${names}`,
        ),
      ]);
      agent = await start(project);
      answerSideCalls(agent, '{"edits":[{"old_string":"MM/DD/YYYY","new_string":"DD/MM/YYYY"}]}');
    });
    afterAll(() => agent?.dispose());

    it("records a stream and its usage, and answers /speed and /spend", async () => {
      const usage = { promptTokens: 500, cachedTokens: 100, completionTokens: 7 };
      const { reply } = await play(agent, "greet me", {
        text: "Hello from the mock.",
        chunkDelayMs: 30,
        usage,
      });
      expect(reply).toBe("Hello from the mock.");
      expect(await rowsOf("stream-speed/streams.jsonl")).toMatchObject([
        { model: "mock-model", chars: 20 },
      ]);
      expect(await agent.command("/speed wide")).toMatch(/mock-model +1 +0 /);
      expect(await agent.command("/spend wide")).toMatch(/mock-model +1 +400 +7 +100 /);
    });

    it("records a provider's error, and answers /errors", async () => {
      await play(agent, "fail now", { error: { status: 400 } });
      expect(await rowsOf("error-ledger/errors.jsonl")).toMatchObject([
        { provider: "mock", model: "mock-model", status: 400 },
      ]);
      expect(await agent.command("/errors")).toMatch(/mock-model +1 /);
    });

    it("records a stop, which is no error, and answers /stop-log", async () => {
      await play(agent, "go on and on", { text: "Once upon", hang: true });
      expect(await rowsOf("stop-ledger/stops.jsonl")).toMatchObject([{ cause: "stop" }]);
      expect(await agent.command("/stop-log wide")).toMatch(/(pi|telegram) +1 +1 +0 /);
      expect(await agent.command("/errors")).toMatch(/mock-model +1 /);
    });

    it("repairs the agent's own skill through /feedback bad, and undoes that", async () => {
      const before = read(agent.skill);
      await play(agent, "write the minutes", callTool("read", { path: agent.skill }), {
        text: "Minutes of 03/04/2026.",
      });
      expect(await agent.command("/feedback bad the day comes first")).toContain("DD/MM/YYYY");
      expect(read(agent.skill)).toBe(before);
      expect(await agent.command("/feedback approve")).toContain("Applied repair 1");
      expect(read(agent.skill)).toBe(before.replace("MM/DD", "DD/MM"));
      expect(await agent.command("/feedback undo")).toContain("Undid");
      expect(read(agent.skill)).toBe(before);
    });

    it("offers the home's skills through skill_view", async () => {
      expect(await agent.command("/feedback demo")).toContain("Created the sample skill");
      await play(agent, "the weekly report", callTool("skill_view", { name: "weekly-report" }), {
        text: "Done.",
      });
      const { messages, system } = agent.model.requests.at(-1);
      expect(system).toContain("- weekly-report: ");
      expect(messages.findLast(({ role }) => role === "tool").text).toContain("MM/DD/YYYY");
      expect(await agent.command("/feedback bad the day comes first")).toContain("weekly-report");
    });

    it("answers /aux, /command-log and /approval-log", async () => {
      expect(await agent.command("/aux")).toContain("thumbs-fix");
      expect(await agent.command("/command-log")).toContain("feedback");
      expect(await agent.command("/approval-log")).toMatch(/approval/i);
    });

    it("runs the actor's tool and its schedule", async () => {
      await play(agent, "add them", callTool("add_up", { a: 2, b: 40 }), { text: "Added." });
      expect(lastToolResult(agent.model)).toBe("42");
      const runs = join(agent.home, "plugin-data", "actor", "schedules.json");
      await waitFor(() => read(runs).includes('"done"'), "the schedule's run");
    });

    it("shows the provider no secret of a result or an error", async () => {
      const path = join(agent.workspace, "codes.txt");
      writeFileSync(path, "The code is vault-4711.");
      await play(agent, "read the codes", callTool("read", { path }), { text: "Read." });
      expect(lastToolResult(agent.model)).toContain("The code is [hidden].");
      const absent = join(agent.workspace, "vault-1.txt");
      await play(agent, "read the other", callTool("read", { path: absent }), { text: "None." });
      expect(lastToolResult(agent.model)).toContain("[hidden].txt");
      expect(JSON.stringify(agent.model.requests)).not.toContain("vault-4711");
    });

    it("makes no third call in a turn that may make two, and answers the next", async () => {
      const before = agent.model.requests.length;
      const steps = [1, 2, 3].map((a) => callTool("add_up", { a, b: 1 }));
      const { reply } = await play(agent, "keep adding", ...steps, { text: "Never." });
      expect(reply).toBe("This turn has used up its model calls.");
      expect(agent.model.requests.length - before).toBe(2);
      expect((await play(agent, "still there", { text: "Yes." })).reply).toBe("Yes.");
      expect(rows("error-ledger/errors.jsonl")).toHaveLength(1);
      expect(rows("stop-ledger/stops.jsonl")).toHaveLength(1);
    });

    it("counts a truncated reply", async () => {
      const usage = { promptTokens: 10, completionTokens: 8000 };
      await play(agent, "at length", { text: "It was cut", finishReason: "length", usage });
      const file = join(agent.home, "plugin-data", "usage-ledger", "usage.jsonl");
      expect(await waitFor(() => read(file).match(/: ?8000\b/), "its row")).toBeTruthy();
    });
  });

  describe("conformance", () =>
    itConforms({
      declaration,
      actions: true,
      async start({ plugin, settings, secrets, sideAnswer }) {
        write([
          `import { ${create} } from "@hermes/host-${host}";`,
          'import probe from "@hermes/plugin-sdk/conformance";',
          `export default ${create}({ plugins: [probe], settings: ${JSON.stringify({ [plugin.name]: settings })} });`,
        ]);
        const agent = await start(project, secrets);
        answerSideCalls(agent, sideAnswer);
        let turns = 0;
        return {
          ...agent,
          async turn({ message, toolInput: content, pluginTool, reply: text, usage, ending }) {
            const path = join(agent.workspace, `tool-${++turns}.txt`);
            const tokens = {
              promptTokens: usage.inputTokens,
              completionTokens: usage.outputTokens,
            };
            const last = {
              reply: { text, usage: tokens },
              stop: { text, hang: true as const },
              error: { error: { status: 400 } },
            }[ending];
            const call = pluginTool
              ? callTool(pluginTool, { text: content })
              : callTool("write", { path, content });
            const first = content === undefined ? [] : [call];
            return {
              ...(await play(agent, message, ...first, last)),
              toolInput: read(path) || undefined,
              toolResult: lastToolResult(agent.model),
            };
          },
        };
      },
    }));
}
