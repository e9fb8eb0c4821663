import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { useFolders } from "../cli/support.ts";

const fixtures = join(import.meta.dirname, "../fixtures/released");
const { now, settings, answers } = JSON.parse(readFileSync(join(fixtures, "answers.json"), "utf8"));
const stored = readdirSync(join(fixtures, "home/plugin-data"));
const built = readdirSync(join(fixtures, "builds")).map((file) => file.replace(/\.js$/, ""));
const folder = useFolders();

const current = (name) => import(`../../packages/${name}/src/index.ts`);
const released = (name) => import(join(fixtures, "builds", `${name}.js`));

function releasedHome() {
  const home = folder();
  cpSync(join(fixtures, "home"), home.path, { recursive: true });
  return home;
}

async function open(names: string[], load) {
  const plugins = await Promise.all(names.map(async (name) => (await load(name)).default));
  const host = createFakeHost({ plugins, home: releasedHome().path, now, settings });
  onTestFinished(() => host.close());
  return { host, commands: plugins.flatMap(({ ledger }) => ledger?.command ?? []) };
}

describe.each([
  ["today's plugins", stored, current, 20],
  ["plugins built against it", built, released, 10],
])("a home written by f3f1b05, with %s", (_, names, load, count) => {
  it("gives the figures that it gave", async () => {
    const { host, commands } = await open(names, load);
    const lines = commands.flatMap((command) => [`/${command} all`, `/${command} all recent`]);
    expect(lines).toHaveLength(count);
    for (const line of lines) {
      const answer = JSON.parse(await host.command(line, { format: "json" }));
      expect(answer, line).toMatchObject({
        ...JSON.parse(JSON.stringify(answers[line])),
        skipped: 0,
      });
    }
    expect(host.problems).toEqual([]);
  });

  it("adds new rows to the old", async () => {
    const { host } = await open(names, load);
    await host.emit("agent_loop_stopped", { platform: "discord", reason: "Stop requested" });
    const { rows } = JSON.parse(await host.command("/stop-log all", { format: "json" }));
    expect(rows).toMatchObject([
      ...answers["/stop-log all"].rows,
      { platform: "discord", stops: 1 },
    ]);
  });
});

it("delivers the message that f3f1b05 left waiting, and warns only of the doubling since", async () => {
  const { host } = await open(["usage-ledger"], current);
  await host.emit("post_api_request", { model: "m", usage: { input_tokens: 10 } });
  expect(host.sent).toMatchObject([
    { text: expect.stringContaining("is used up: $2.05 of $1.00 (204%)") },
    { text: expect.stringContaining("is used up 2 times over") },
  ]);
});

it("holds a call with the gate of a plugin built against f3f1b05", async () => {
  const plugins = [(await released("decision-brief")).default];
  const require_for = [{ tool: "terminal", pattern: "deploy" }];
  const host = createFakeHost({ plugins, settings: { "decision-brief": { require_for } } });
  onTestFinished(() => host.close());
  const call = (command) =>
    host.decide("pre_tool_call", { session_id: "s", tool_name: "terminal", args: { command } });
  expect([(await call("deploy"))?.action, await call("ls")]).toEqual(["block", undefined]);
});

it("adds, reports and purges a package built against f3f1b05", async () => {
  const home = releasedHome();
  const manifest = { name: "old-stops", version: "1.0.0", type: "module", exports: "./index.js" };
  const source = folder({
    "package.json": JSON.stringify({
      ...manifest,
      peerDependencies: { "@hermes/plugin-sdk": "^0.1.1" },
    }),
    "index.js": readFileSync(join(fixtures, "builds/stop-ledger.js"), "utf8"),
  });
  expect(await home.cli(["add", source.path, "--yes"])).toMatchObject({ code: 0 });
  expect((await home.cli(["report", "all"])).stdout).toContain("Stopped turns");
  expect(await home.cli(["remove", "stop-ledger", "--purge", "--yes"])).toMatchObject({ code: 0 });
  expect(readdirSync(join(home.path, "plugin-data"))).not.toContain("stop-ledger");
});
