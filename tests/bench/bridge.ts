import { setTimeout as sleep } from "node:timers/promises";
import { pluginNames } from "../hosts/support/plugins.ts";
import { Driver, memoryMb } from "./driver.ts";
import { homeFor, homeWithRows } from "./homes.ts";
import { compare, duration, median, printFigure, quantile } from "./results.ts";

const DECIDING_HOOKS = [
  "pre_gateway_dispatch",
  "pre_llm_call",
  "pre_tool_call",
  "transform_llm_output",
];

export async function observers(): Promise<void> {
  await Driver.use(await homeFor("all"), async (driver) => {
    await driver.do("fire_everything");
    const kinds = [
      ["stop", "A stop, on Hermes' thread", { calls: 200, pause: 0.001 }],
      ["aux", "An auxiliary call, on Hermes' thread", { calls: 200, pause: 0.001 }],
      ["delta", "A stream delta, on Hermes' thread", { calls: 5000, pause: 0 }],
    ] as const;
    for (const [kind, measure, pace] of kinds) {
      const time = (ours: boolean) => async () =>
        median(await driver.do("observe", { kind, ours, ...pace }));
      await compare(measure, { rounds: 15, ours: time(true), against: time(false) });
    }
  });
}

function printTail(measure: string, times: number[]): void {
  const p99 = quantile(times, 0.99);
  const figure = `p99 ${duration(p99)}, median ${duration(median(times))}, of ${times.length}`;
  printFigure(measure, figure);
}

export async function decisions(): Promise<void> {
  await Driver.use(await homeWithRows(1_000_000), async (driver) => {
    await driver.do("fire_everything");
    await driver.do("turns", { count: 30 });
    const times = await driver.do("turns", { count: 500 });
    for (const hook of DECIDING_HOOKS)
      printTail(`\`${hook}\`, until all plugins have answered`, times[hook]);
    printTail(
      "The slowest single round trip in each of those",
      DECIDING_HOOKS.flatMap((hook) => times[`${hook} slowest`]),
    );
    const busy: number[] = [];
    for (const during of ["aux", "stop-log", "aux", "stop-log"]) {
      const meanwhile = await driver.do("turns", { count: 10_000, during });
      busy.push(...DECIDING_HOOKS.flatMap((hook) => meanwhile[hook]));
    }
    printTail("Those hooks during a million-row report", busy);
  });
}

export async function footprint(): Promise<void> {
  const hermes = await homeFor("all");
  const firstAnswers: number[] = [];
  let before = 0;
  for (let start = 0; start < 7; start++) {
    await Driver.use(hermes, async (driver) => {
      before += driver.nodePids().length;
      firstAnswers.push((await driver.do("turns", { count: 1 })).pre_gateway_dispatch[0]);
    });
  }
  printFigure("Node processes before the first event", String(before));
  const first = median(firstAnswers);
  const range = [0, 1].map((share) => duration(quantile(firstAnswers, share))).join(" to ");
  printFigure("First verdict, from no Node", `${duration(first)} (${range})`);
  await Driver.use(hermes, async (driver) => {
    await driver.do("fire_everything");
    await driver.do("turns", { count: 20 });
    await sleep(15_000);
    const pids = driver.nodePids();
    const mb = memoryMb(pids[0], "VmRSS");
    printFigure(
      `Node idle, all ${pluginNames.length} plugins loaded`,
      `${pids.length} process, ${mb.toFixed(0)} MB`,
    );
  });
}
