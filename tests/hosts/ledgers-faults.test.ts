import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { buildsForSlowSuite, callTool, isRunning, useHermes, waitFor } from "./support/index.ts";
import { ledgerFile, waitForRow } from "./support/ledgers.ts";

const builds = buildsForSlowSuite();

describe.each(builds)("a failing Node under Hermes $version", (build) => {
  const hermes = useHermes(build, { plugins: ["error-ledger", "stop-ledger"], start: false });
  const errors = async () => (await hermes.telegram.dm().ask("/errors")).text;
  let turns = 0;

  /** A whole turn that gives the ledger a row: a 429, a retry, a tool call and an answer. */
  async function expectWorkingTurn(): Promise<void> {
    const prompt = `Turn ${++turns}.`;
    let attempts = 0;
    hermes.model.when(
      prompt,
      () =>
        attempts++ === 0
          ? { error: { status: 429 } }
          : callTool("terminal", { command: "echo ran-$((6*7))" }),
      ({ toolResults }) => `Result: ${toolResults[0]?.text.includes("ran-42")}`,
    );
    expect((await hermes.telegram.dm().ask(prompt, "Result")).text).toBe("Result: true");
  }

  /** The bridge records its state once a second, so the first look can be too early. */
  async function doctorSaying(cause: RegExp) {
    let last = "";
    const look = async () => {
      const result = await hermes.home.cli(["doctor"], { env: { PATH: hermes.env.PATH } });
      last = result.output;
      return cause.test(last) && result;
    };
    return waitFor(look, () => `doctor to say ${cause}. It said:\n${last}`);
  }

  async function nodePid(): Promise<number> {
    await waitFor(async () => (await errors()).includes("Provider errors"), "a working report");
    return (await waitFor(() => hermes.gateway.nodeProcesses()[0], "Node to run")).pid;
  }

  it("with no Node: turns work, the cause is given, and rows wait for one", async () => {
    const node = join(hermes.scratch.root, "node");
    await hermes.gateway.start({ HERMES_PLUGINS_NODE: node });
    await expectWorkingTurn();
    expect(await errors()).toMatch(/error-ledger is not working: Node did not start.*\/node/);
    expect((await doctorSaying(/Node did not start/)).code).toBe(1);

    symlinkSync(process.execPath, node);
    await waitForRow(hermes.home, "error-ledger", { status: 429 });
    expect(await errors()).toMatch(/^mock-model +1 /m);
  });

  it("with a hung Node: turns work, the cause is given, and it is replaced", async () => {
    await hermes.gateway.restart();
    const hung = await nodePid();
    process.kill(hung, "SIGSTOP");

    expect(await errors()).toMatch(/error-ledger is not working: Node .*answering/);
    await doctorSaying(/Node .*answering/);
    await waitFor(() => !isRunning(hung), "the hung Node to be ended");

    const replacement = await nodePid();
    expect(replacement).not.toBe(hung);
    process.kill(replacement, "SIGSTOP");
    await expectWorkingTurn();
  });

  it("with a killed Node: turns work, doctor gives the cause, and recording resumes", async () => {
    await hermes.gateway.restart();
    const killed = await nodePid();
    hermes.home.write(ledgerFile("error-ledger"), "");
    process.kill(killed, "SIGKILL");
    await waitFor(() => !isRunning(killed), "Node to end");
    await doctorSaying(/killed by signal 9/);
    await expectWorkingTurn();
    await waitForRow(hermes.home, "error-ledger", { status: 429 });
    expect(await errors()).toMatch(/^mock-model +1 /m);
  });

  it("with a file that cannot be written: turns work and the cause is given", async () => {
    const file = join(hermes.home.path, ledgerFile("error-ledger"));
    rmSync(file);
    mkdirSync(file);
    await expectWorkingTurn();
    expect(await errors()).toContain("errors.jsonl");
    expect((await doctorSaying(/errors\.jsonl/)).code).toBe(1);
    expect((await hermes.telegram.dm().ask("/stop-log")).text).toContain("none recorded");
  });
});
