import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { builds, isRunning, useHermes, waitFor } from "../hosts/support/index.ts";
import {
  addTestPlugins,
  doctorSaying,
  expectRecordedOnce,
  finishTurn,
  witnessed,
} from "./gateway-support.ts";
import { delaysMs, report } from "./support.ts";

const ROUNDS = 3;

describe.each(builds)("kills under Hermes $version", (build) => {
  const hermes = useHermes(build, { prepare: addTestPlugins });

  it(`keeps every written row over ${ROUNDS} kills of Node and ${ROUNDS} of the gateway`, async () => {
    const delays = delaysMs(2 * ROUNDS, 500);
    const recorded: string[] = [];
    async function nodeAfterATurn(): Promise<number> {
      recorded.push(await finishTurn(hermes));
      await expectRecordedOnce(hermes.home, recorded);
      return hermes.gateway.nodeProcesses()[0].pid;
    }

    for (let round = 0; round < ROUNDS; round++) {
      const first = await nodeAfterATurn();
      const kill = sleep(delays.pop()).then(() => process.kill(first, "SIGKILL"));
      await Promise.all([finishTurn(hermes), kill]);
      await doctorSaying(hermes, /killed by signal 9/);

      const second = await nodeAfterATurn();
      hermes.telegram.group({ id: -500 - round }).send("Cut short");
      await sleep(delays.pop());
      await hermes.gateway.kill();
      await waitFor(() => !isRunning(second), "Node to notice");
      await hermes.gateway.start();
    }
    await nodeAfterATurn();
    const times = witnessed(hermes.home).map(({ ts, text }) => `${ts} ${text}`);
    expect(new Set(times).size).toBe(times.length);
    expect(
      JSON.parse(hermes.home.read("plugin-data/witness/plugin-state.json")).data.turns,
    ).toBeGreaterThan(2 * ROUNDS - 1);
    report(`kills on ${build.version}`, { ofNode: ROUNDS, ofGateway: ROUNDS, rows: times.length });
  });
});
