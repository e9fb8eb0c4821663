import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { builds, repository, succeeded, useHermes, waitFor } from "../hosts/support/index.ts";
import {
  addTestPlugins,
  doctorSaying,
  expectRecordedOnce,
  finishTurn,
  witnessed,
} from "./gateway-support.ts";
import { mountSmallDisk, whileReadOnly } from "./support.ts";

describe.each(builds)("faults in the gateway of Hermes $version", (build) => {
  const hermes = useHermes(build, { prepare: addTestPlugins });
  const data = () => join(hermes.home.path, "plugin-data", "witness");
  const ask = async (line: string) => (await hermes.telegram.dm().ask(line)).text;
  const turn = (words?: string) => finishTurn(hermes, words);

  /** Leaves the lock as a process does that is killed while it holds it. */
  async function abandon(lock: string): Promise<void> {
    const sdk = JSON.stringify(join(repository, "packages/plugin-sdk/dist/index.js"));
    const script = `import(${sdk}).then(({ withLock }) => withLock(process.argv[1], () => process.kill(process.pid, "SIGKILL")))`;
    const ended = await once(spawn(process.execPath, ["-e", script, join(data(), lock)]), "exit");
    expect(ended).toEqual([null, "SIGKILL"]);
  }

  it("stale locks", async () => {
    await abandon(".turns.lock");
    await abandon("plugin-state.json.lock");
    await expectRecordedOnce(hermes.home, [await turn()]);
    await waitFor(() => hermes.home.read("plugin-data/witness/plugin-state.json"), "the state");
    await abandon(".turns.lock");
    await doctorSaying(hermes, /turns\.lock, whose holder had ended/);
  });

  it("a gateway and a CLI on one home", async () => {
    const [fromChat, fromCli] = await Promise.all([
      turn(),
      hermes.run(["chat", "-q", "From the CLI"]),
    ]);
    succeeded(fromCli, "hermes chat");
    await expectRecordedOnce(hermes.home, [fromChat, "From the CLI"]);
    const counted = () =>
      JSON.parse(hermes.home.read("plugin-data/witness/plugin-state.json")).data.turns;
    await expect.poll(counted, { timeout: 60_000 }).toBe(witnessed(hermes.home).length);
    const { output } = await doctorSaying(hermes, /a Hermes terminal last reported/);
    expect(output).toContain("the gateway last reported");
  });

  it("a reload in the middle of a turn", async () => {
    const [before] = hermes.gateway.nodeProcesses();
    let release = () => {};
    const reloaded = new Promise<void>((resolve) => {
      release = resolve;
    });
    hermes.model.when("Hold on", () => reloaded.then(() => "Held."));
    const held = hermes.telegram.group({ id: -999 }).ask("Hold on", "Held");
    await hermes.model.waitForRequest("Hold on");
    await ask("/rescan");
    await waitFor(
      () => !hermes.gateway.nodeProcesses().some(({ pid }) => pid === before.pid),
      "Node to be replaced",
    );
    release();
    await held;
    await waitFor(async () => (await ask("/rescans")) === "rescans 1", "the reload to end");
    await expectRecordedOnce(hermes.home, ["Hold on", await turn()]);
    expect(hermes.gateway.nodeProcesses()).toHaveLength(1);
    await doctorSaying(hermes, /witness 1[\s\S]*no errors, no dropped events/);
  });

  it("a full disk", async (context) => {
    const disk = mountSmallDisk(context, data(), "64k");
    try {
      const filler = join(data(), "filler");
      expect(() => appendFileSync(filler, Buffer.alloc(100_000))).toThrow("ENOSPC");
      const text = await turn();
      expect(await ask("/witness")).toContain("the disk is full");
      expect((await doctorSaying(hermes, /the disk is full/)).code).toBe(1);
      rmSync(filler);
      await expectRecordedOnce(hermes.home, [text]);
    } finally {
      disk.unmount();
    }
  });

  it("read-only plugin folders", async (context) => {
    const folders = ["plugins", "node-plugins", "plugin-data"].map((name) =>
      join(hermes.home.path, name),
    );
    const text = await whileReadOnly(context, folders, async () => {
      const held = await turn();
      expect(await ask("/witness")).toContain("read-only");
      expect((await doctorSaying(hermes, /file system is read-only/)).code).toBe(1);
      return held;
    });
    await expectRecordedOnce(hermes.home, [text]);
  });

  it("a plugin that floods its output", async () => {
    await expectRecordedOnce(hermes.home, [await turn("flood")]);
    await doctorSaying(hermes, /printed over 200 lines|no verdict by the deadline/);
    expect(hermes.home.read("logs/agent.log").length).toBeLessThan(1_000_000);
  });

  it("a plugin that spins", async () => {
    await turn("spin");
    await turn();
    await doctorSaying(hermes, /stopped answering for 10 s, in mischief/);
    await expectRecordedOnce(hermes.home, [await turn()]);
  });

  it("a clock that jumps a day forward, then two back", async () => {
    const texts = [];
    for (const [seconds, words] of [
      [86_400, /clock went forward by 1,440 min/],
      [-86_400, /clock went back by 2,880 min/],
    ] as const) {
      await ask(`/shift ${seconds}`);
      texts.push(await turn(`shift ${seconds}`));
      await doctorSaying(hermes, words);
    }
    await expectRecordedOnce(hermes.home, texts);
    const rows = witnessed(hermes.home);
    expect(Number(rows.at(-2).ts) - Number(rows.at(-1).ts)).toBeGreaterThan(170_000);
    expect(await ask("/witness all")).toMatch(new RegExp(`^turn +${rows.length}$`, "m"));
  });
});
