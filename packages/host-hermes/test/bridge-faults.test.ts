import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import { it, PATIENT, PID } from "./support/fixture.ts";
import { isRunning } from "./support/index.ts";

const GATED = `decisions: { pre_tool_call: { reads: [], deadlineMs: 1000, gate: { setting: "rules", exempt: ["read_file"], message: "held" }, decide() {} } }`;
const config = {
  plugins: {
    entries: {
      gated: { settings: { rules: [{ tool: "terminal", pattern: "deploy" }, "read_file"] } },
    },
  },
};
const terminal = (command: string) => ({ tool_name: "terminal", args: { command } });

describe.concurrent("faults behind the bridge", () => {
  it("names a missing Node, holds gated calls and lets all others run", async ({
    hermes,
    expect,
  }) => {
    await hermes.add("gated", `${PID}, ${GATED}`);
    hermes.start({ config, env: { PATH: hermes.home } });
    expect(await hermes.fire("pre_tool_call", terminal("make deploy"))).toEqual([
      { action: "block", message: "held" },
    ]);
    expect(await hermes.fire("pre_tool_call", terminal("ls"))).toEqual([]);
    expect(
      await hermes.fire("pre_tool_call", { tool_name: "read_file", args: { path: "deploy" } }),
    ).toEqual([]);
    expect(await hermes.command("pid")).toMatch(/Node was not found; install Node/);
    await expect.poll(() => hermes.status()?.node.trouble, PATIENT).toMatch(/Node was not found/);
  });

  it("gives the last words of a Node that dies at start", async ({ hermes, expect }) => {
    await hermes.add("any", PID);
    const node = join(hermes.home, "node");
    writeFileSync(node, "#!/bin/sh\necho 'error: no libc' >&2\nexit 3\n", { mode: 0o755 });
    hermes.start({ env: { HERMES_PLUGINS_NODE: node } });
    expect(await hermes.command("pid")).toMatch(/exited with code 3: error: no libc/);
  });

  it.for([
    ["starts", 50, "/bin/sleep 1", ""],
    ["loads a plugin", 2500, "", "await new Promise((done) => setTimeout(done, 3500));"],
  ])(
    "lets a command wait for a Node that %s too slowly for a decision",
    async ([, deadlineMs, beforeNode, whileLoading], { hermes, expect }) => {
      await hermes.add(
        "early",
        `${PID}, decisions: { pre_gateway_dispatch: { reads: [], deadlineMs: ${deadlineMs}, decide() {} } }`,
      );
      appendFileSync(join(hermes.home, "early.mjs"), whileLoading);
      const node = join(hermes.home, "node");
      const script = `#!/bin/sh\n${beforeNode}\nexec "${process.execPath}" "$@"\n`;
      writeFileSync(node, script, { mode: 0o755 });
      hermes.start({ env: { HERMES_PLUGINS_NODE: node } });
      expect((await hermes.message("/pid")).reply).toMatch(/^\d+$/);
      await expect
        .poll(() => hermes.status()?.plugins.early.last_error?.message, PATIENT)
        .toBe("no verdict by the deadline");
    },
  );

  it("waits for a frozen Node once, with a full pipe, counts the drops, then replaces it", async ({
    hermes,
    expect,
  }) => {
    await hermes.add(
      "gated",
      `${PID}, ${GATED}, hooks: { pre_command: { reads: ["args_raw"], handle() {} } }`,
    );
    const frozen = await hermes.start({ config }).command("pid");
    process.kill(Number(frozen), "SIGSTOP");
    await hermes.fire("pre_command", { args_raw: "x".repeat(200) }, { times: 25_000 });
    for (let i = 0; i < 3; i++)
      expect(await hermes.fire("pre_tool_call", terminal("ls"))).toEqual([]);
    // A command waits out the freeze, and goes to whichever Node there is when its turn comes.
    expect(await hermes.command("pid")).toMatch(/^\d+$|stopped answering for 10 s/);
    await expect.poll(() => hermes.command("pid"), PATIENT).toMatch(/^\d+$/);
    await expect.poll(() => hermes.status().node.starts, PATIENT).toBe(2);
    const { errors, last_error, dropped, unconfirmed } = hermes.status().plugins.gated;
    // The freeze can catch Node just as it leaves /pid, and then the plugin is blamed as well.
    const blamed = last_error.where === "node" ? 1 : 0;
    expect({
      deadlinesWaited: errors - blamed,
      someDropped: dropped > 0,
      someUnconfirmed: unconfirmed > 0,
    }).toEqual({ deadlinesWaited: 1, someDropped: true, someUnconfirmed: true });
  });

  it.for([
    ["pre_tool_call", 200_000],
    ["pre_command", 2_000_000],
  ] as const)(
    "keeps the deadline when a large %s meets a frozen Node",
    async ([hook, size], { hermes, expect }) => {
      await hermes.add(
        "slow",
        `${PID}, hooks: { pre_command: { reads: ["args_raw"], handle() {} } },
        decisions: { pre_tool_call: { reads: ["args"], deadlineMs: 200, decide() {} } }`,
      );
      const frozen = Number(await hermes.start().command("pid"));
      process.kill(frozen, "SIGSTOP");
      const large = [hook, { args_raw: "x".repeat(size), ...terminal("x".repeat(size)) }];
      await hermes.do("fire_each", { calls: [large, large, ["pre_tool_call", terminal("ls")]] });
      // A blocked caller would only have come back once this Node was killed.
      expect(isRunning(frozen)).toBe(true);
      process.kill(frozen, "SIGCONT");
      await expect.poll(() => hermes.command("pid"), PATIENT).toBe(String(frozen));
    },
  );

  it("sets aside a plugin that keeps crashing Node, and keeps the others", async ({
    hermes,
    expect,
  }) => {
    await hermes.add("good", PID);
    await hermes.add(
      "bad",
      `commands: { crash: { description: "", async run() { await new Promise((go) => setTimeout(go, 5)); process.exit(7); } } }`,
    );
    hermes.start();
    expect(await hermes.command("crash")).toMatch(/exited with code 7, in bad/);
    await expect.poll(() => hermes.command("crash"), PATIENT).toMatch(/set aside/);
    await expect.poll(() => hermes.command("pid"), PATIENT).toMatch(/^\d+$/);
    await expect
      .poll(() => hermes.status()?.plugins, PATIENT)
      .toMatchObject({
        good: { set_aside: null },
        bad: { set_aside: expect.stringContaining("3 times") },
      });
  });

  it("blames a plugin that spins", async ({ hermes, expect }) => {
    await hermes.add(
      "spinner",
      `commands: { spin: { description: "", run() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); } } }`,
    );
    expect(await hermes.start().command("spin")).toMatch(/stopped answering for 10 s, in spinner/);
  });

  it("is not harmed by a plugin that throws, prints or leaves errors uncaught", async ({
    hermes,
    expect,
  }) => {
    await hermes.add("good", PID);
    await hermes.add(
      "noisy",
      `hooks: { pre_command: { reads: [], handle() {
      for (let i = 0; i < 5000; i++) console.log("noise");
      process.stdout.write("{"); fs.writeSync(1, "half a line");
      setTimeout(() => { throw new Error("later"); }, 20);
      Promise.reject(new Error("ignored"));
      throw new Error("now");
    } } }`,
    );
    const pid = await hermes.start().command("pid");
    await hermes.fire("pre_command");
    await expect
      .poll(() => hermes.status()?.plugins.noisy, PATIENT)
      .toMatchObject({ errors: 4, last_error: { message: "later" } });
    expect(await hermes.command("pid")).toBe(pid);
  });

  it("says why a plugin did not load", async ({ hermes, expect }) => {
    await hermes.add("broken", PID);
    writeFileSync(join(hermes.home, "broken.mjs"), "export default (");
    expect(await hermes.start().command("pid")).toMatch(
      /did not load .*hermes-plugins update broken/,
    );
  });
});
