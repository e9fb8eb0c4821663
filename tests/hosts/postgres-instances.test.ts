import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { postgresStore } from "@hermes/store-postgres";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { ModelMock, waitFor } from "../mocks/index.ts";
import { zoneAtNoon } from "./support/ledgers.ts";
import { hasPostgres, usePostgres } from "./support/postgres.ts";
import { createProject } from "./support/project.ts";

const SESSIONS = Array.from({ length: 100 }, (_, index) => `session-${index}`);
const AT_ONCE_IN_EACH = 4;
/** A call costs a cent. */
const CAP_IN_CALLS = 380;
const ANSWER = "Served.";
const settings = {
  "usage-ledger": {
    prices: [{ model: "mock-model", input: 0, output: 10_000 }],
    caps: [{ usd: CAP_IN_CALLS / 100, per: "day" }],
  },
};

describe.skipIf(!hasPostgres)("three processes with read-only homes on one PostgreSQL", () => {
  const server = usePostgres();
  const children: ChildProcess[] = [];
  const homes: string[] = [];
  const sent: string[] = [];
  let [project, output] = ["", ""];
  let model: ModelMock;

  function startInstance(instance: string) {
    const home = join(project, instance);
    mkdirSync(home, { mode: 0o555 });
    homes.push(home);
    const options = { url: server.url, modelUrl: model.url, timeZone: zoneAtNoon(), settings };
    const OPTIONS = JSON.stringify({ ...options, instance, home });
    const child = fork(join(project, "instance.mjs"), {
      cwd: home,
      env: { OPTIONS, HOME: home, TMPDIR: home },
      execArgv: [],
      silent: true,
    });
    children.push(child);
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        output += text;
      });
    }
    const waiting = new Map();
    child.on("message", (message: { id?: number; sent?: string }) =>
      message.sent ? sent.push(message.sent) : waiting.get(message.id)(message),
    );
    child.on("exit", () => {
      for (const settle of waiting.values()) settle({ error: `${instance} ended:\n${output}` });
    });
    async function call(action: string, argument?: string) {
      const id = waiting.size;
      child.send({ id, action, argument });
      const { value, error } = await new Promise((settle) => waiting.set(id, settle));
      if (error) throw new Error(error);
      return value;
    }
    return { child, call };
  }

  /** Each session asks once, at whichever instance is free. Returns the answers. */
  async function serve(instances: ReturnType<typeof startInstance>[], sessions: string[]) {
    const [left, answers] = [[...sessions], [] as string[]];
    const lanes = instances.flatMap((each) => Array(AT_ONCE_IN_EACH).fill(each));
    await Promise.all(
      lanes.map(async ({ call }) => {
        while (left.length > 0) answers.push(await call("ask", left.pop()));
      }),
    );
    return answers;
  }

  beforeAll(async () => {
    project = await createProject(
      ["host-ai-sdk", "usage-ledger", "store-postgres"],
      ["ai@6.0.347", "@ai-sdk/openai-compatible@2.0.92"],
    );
    chmodSync(project, 0o755);
    cpSync(new URL("support/instance.mjs", import.meta.url), join(project, "instance.mjs"));
    model = await ModelMock.start();
    model.when("Hello", { text: ANSWER, delayMs: 20, usage: { completionTokens: 1 } });
  });
  afterAll(async () => {
    for (const child of children) child.kill("SIGKILL");
    await model?.close();
    if (project) rmSync(project, { recursive: true });
  });

  it("serve 100 sessions under one cap, through a kill and a restart of the database", async () => {
    const store = postgresStore(server.url);
    const owed = { version: 1, data: { yearly: { cron: "0 8 1 1 *", since: 0 } } };
    await store
      .forPlugin("digest")
      .document("schedules")
      .update(async () => JSON.stringify(owed));
    await store.close();
    const [first, second, doomed] = ["web-1", "web-2", "web-3"].map(startInstance);
    for (const { call } of [first, second, doomed]) {
      await expect(call("write")).rejects.toThrow("EACCES");
    }
    const answers = await serve([first, second, doomed], SESSIONS);

    expect(await doomed.call("flush")).toBe(true);
    const meanwhile = serve([first, second], SESSIONS);
    doomed.child.kill("SIGKILL");
    await once(doomed.child, "exit");
    const instances = [first, second, startInstance("web-4")];
    await instances[2].call("json", "/spend caps");
    answers.push(...(await meanwhile));

    // The server crashes amid calls, and is away for fifty more.
    const duringTheCrash = serve(instances, SESSIONS.slice(0, 50));
    await waitFor(() => model.requests.length > 205, "calls to be under way");
    await server.stop({ crash: true });
    answers.push(...(await duringTheCrash), ...(await serve(instances, SESSIONS.slice(50))));
    expect(answers).toEqual(Array(300).fill(ANSWER));
    expect(await first.call("flush")).toBe(false);
    await server.start();

    answers.push(...(await serve(instances, SESSIONS)));
    const refusals = await serve(instances, SESSIONS);
    expect(refusals).toEqual(SESSIONS.map(() => expect.stringContaining("cap of $3.80 a day")));
    const served = model.requests.length;
    expect(answers.filter((answer) => answer === ANSWER)).toHaveLength(served);
    expect(served).toBeGreaterThanOrEqual(CAP_IN_CALLS);
    expect(served - CAP_IN_CALLS).toBeLessThan(instances.length * AT_ONCE_IN_EACH);
    console.log(`The provider served ${served} calls under a cap of ${CAP_IN_CALLS}.`);

    for (const { call } of instances) expect(await call("flush")).toBe(true);
    // A report would hide a row that arrived twice.
    expect(await server.sql("select count(*) from hermes_plugins.plugin_rows")).toEqual([
      `${served}`,
    ]);
    const input = model.requests.reduce((sum, { usage }) => sum + usage.promptTokens, 0);
    for (const { call } of instances) {
      const { total, rows } = await call("json", "/spend all instances");
      expect(total).toMatchObject({ calls: served, input, cost: served / 100 });
      expect(
        rows
          .map(({ instance }) => instance)
          .sort()
          .join(),
      ).toBe("web-1,web-2,web-3,web-4");
      expect((await call("json", "/spend caps")).caps[0].use[0].used).toBe(served / 100);
    }
    expect((await first.call("json", "/spend all sessions")).rows).toHaveLength(SESSIONS.length);
    await waitFor(() => sent.some((text) => text.includes("has stopped")), "the cap's message");
    expect(sent.filter((text) => text.includes("has stopped"))).toHaveLength(1);
    expect(sent.filter((text) => text === "The digest")).toHaveLength(1);

    // The last known sums hold the cap while the server is away.
    await server.stop();
    await serve(instances, SESSIONS.slice(0, 24));
    expect(model.requests).toHaveLength(served);
    expect(output).toMatch(/PostgreSQL at .* is away/);
    expect(output + sent.join()).not.toContain(server.password);
    expect(homes.flatMap((home) => readdirSync(home))).toEqual([]);
  });
});
