import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { ModelMock, waitFor } from "../../mocks/index.ts";
import { confined, installAgent } from "./agent-install.ts";
import { type StartAgent, writeSkill } from "./agent-suite.ts";
import { run, succeeded } from "./process.ts";

const KILL_AFTER_MS = 30_000;

/** A real Pi in RPC mode on the model mock, after `pi install <folder>`. */
export const startPi: StartAgent = async (folder, secrets = {}) => {
  const agent = await installAgent("pi");
  const root = realpathSync(mkdtempSync(join(tmpdir(), "pi-")));
  const model = await ModelMock.start();
  const own = join(root, "agent");
  mkdirSync(own);
  const mock = { baseUrl: model.url, apiKey: "mock", api: "openai-completions" };
  const providers = { mock: { ...mock, models: [{ id: model.name }] } };
  writeFileSync(join(own, "models.json"), JSON.stringify({ providers }));
  const skill = writeSkill(own);
  const env = {
    ...confined(agent, root, [model.port]),
    ...secrets,
    PI_OFFLINE: "1",
    PI_CODING_AGENT_DIR: own,
  };
  succeeded(
    await run(agent.node.path, [agent.bin, "install", folder], { cwd: root, env }),
    "pi install",
  );
  const args = [agent.bin, "--mode", "rpc", "--provider", "mock", "--model", model.name];
  const child = spawn(agent.node.path, args, { cwd: root, env });
  const ended = once(child, "close");
  const events = [];
  let errors = "";
  child.stderr.on("data", (text) => (errors += text));
  child.stdin.on("error", () => {});
  createInterface({ input: child.stdout }).on("line", (line) => events.push(JSON.parse(line)));

  /** Sends a request, and returns a way to wait for an event and get all since the request. */
  function request(body: object) {
    const from = events.length;
    child.stdin.write(`${JSON.stringify(body)}\n`);
    return async (type: string) => {
      const arrived = (): boolean => {
        const fault = events.find((event) => event.type === "extension_error");
        if (fault || child.exitCode !== null)
          throw new Error(`Pi failed: ${JSON.stringify(fault)}\n${errors}`);
        return events.slice(from).some((event) => event.type === type);
      };
      await waitFor(arrived, () => `Pi's ${type}\n${errors}${JSON.stringify(events.slice(from))}`);
      return events.slice(from);
    };
  }
  async function stop(): Promise<void> {
    const deadline = setTimeout(() => child.kill("SIGKILL"), KILL_AFTER_MS);
    child.stdin.end();
    await ended;
    clearTimeout(deadline);
  }
  const ready = request({ type: "get_state" })("response");
  ready.catch(() => {});
  return {
    home: join(root, ".hermes"),
    workspace: root,
    skill,
    model,
    stop,
    async say(message, stopWhen) {
      await ready;
      const until = request({ type: "prompt", message });
      if (stopWhen) {
        await until("message_update");
        await request({ type: "abort" })("response");
      }
      const seen = await until("agent_settled");
      const last = seen.findLast(
        (event) => event.type === "message_end" && event.message.role === "assistant",
      );
      return last.message.content.map((part) => part.text ?? "").join("");
    },
    async command(message) {
      await ready;
      const seen = await request({ type: "prompt", message })("response");
      return seen.flatMap((event) => (event.method === "notify" ? event.message : [])).join("\n");
    },
    async dispose() {
      await stop();
      await model.close();
      rmSync(root, { recursive: true, force: true });
    },
  };
};
