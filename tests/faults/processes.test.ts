import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import { descendants } from "../hosts/support/process.ts";
import {
  isRunning,
  it,
  mountSmallDisk,
  nodePid,
  PID,
  readBursts,
  reportedRows,
  TALLY,
  tallyFolder,
  waitFor,
} from "./support.ts";

// Blocks as a spin does, without taking a core from the other tests.
const BLOCK = `record("blocked"); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120000);`;

describe.concurrent("behind a stand-in for Hermes", () => {
  it("leaves no process when Hermes dies while a plugin spins", async ({ hermes, expect }) => {
    await hermes.add(
      "spinner",
      `${PID}, hooks: { pre_command: { reads: [], handle() { ${BLOCK} } } }`,
    );
    const node = await nodePid(hermes.start());
    const children = descendants(hermes.process.pid).map(({ pid }) => pid);
    expect(children).toContain(node);
    await hermes.fire("pre_command");
    await waitFor(() => hermes.records().length, "the spin");
    hermes.process.kill("SIGKILL");
    await expect
      .poll(() => children.filter(isRunning), { timeout: 60_000, interval: 1000 })
      .toEqual([]);
  });

  it("ends and blames a plugin that spins in a timer, with no event waiting", async ({
    hermes,
    expect,
  }) => {
    await hermes.add("spinner", `${PID}, start() { setTimeout(() => { ${BLOCK} }, 3000); }`);
    await nodePid(hermes.start());
    await expect
      .poll(() => hermes.status()?.node.last_failure?.message, { timeout: 60_000 })
      .toMatch(/stopped answering.*in spinner/);
  });

  it("refuses a plugin's 65th request at a time", async ({ hermes, expect }) => {
    await hermes.add(
      "eager",
      `needs: ["model"],
      decisions: { pre_llm_call: { reads: [], deadlineMs: 20000, decide: () => globalThis.refused } },
      commands: { ask: { description: "", async run(_, ctx) {
        let release;
        globalThis.refused = new Promise((resolve) => { release = resolve; });
        const ask = () => ctx.model.text({ instructions: "a", input: "b" }).catch((error) => { release(); return error.message; });
        const answers = await Promise.all(Array.from({ length: 65 }, ask));
        return answers.filter((answer) => answer.includes("requests")).join();
      } } }`,
    );
    expect(await hermes.start().command("ask")).toBe(
      "64 requests are running already; wait for some to end",
    );
  });

  it("loses no event to a reload", async ({ hermes, expect }) => {
    await hermes.addModule(TALLY);
    hermes.start();
    for (let name = 0; name < 4; name++) {
      await hermes.do("burst", { name, count: 3000 });
      await hermes.do("reload", { gap_seconds: name / 10 });
    }
    const rows = () => reportedRows(hermes);
    await expect.poll(rows, { timeout: 60_000 }).toBe(12_000);
  });

  it("holds rows while the disk is full, then writes each once", async ({
    hermes,
    expect,
    task,
    skip,
  }) => {
    await hermes.addModule(TALLY);
    const disk = mountSmallDisk({ task, skip }, tallyFolder(hermes), "1m");
    try {
      const filler = join(tallyFolder(hermes), "filler");
      writeFileSync(filler, Buffer.alloc(900_000));
      await hermes.start().do("burst", { name: "a", count: 2000, padding: 200 });
      expect(await hermes.command("tally", "all")).toMatch(/disk is full/);
      expect(readBursts(hermes).bursts.get("a").length).toBeLessThan(2000);
      rmSync(filler);
      await hermes.command("tally", "all");
      const numbers = Array.from({ length: 2000 }, (_, number) => number);
      expect(readBursts(hermes)).toEqual({ torn: 0, bursts: new Map([["a", numbers]]) });
    } finally {
      await hermes.stop();
      disk.unmount();
    }
  });
});
