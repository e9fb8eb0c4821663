import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { cliPath } from "../../tooling/workspace.mjs";
import { duration, median, printRatio } from "./results.ts";

const BASELINE = fileURLToPath(new URL("replay_baseline.py", import.meta.url));
const EVENTS = 100_000;
const ROUNDS = 3;

const stop = (index: number): object => ({
  hook: "agent_loop_stopped",
  kwargs: {
    session_key: `agent:main:telegram:dm:${index % 2000}`,
    platform: "telegram",
    reason: "Stop requested",
    invalidation_reason: "stop_command",
  },
});

const call = (index: number): object => ({
  hook: "post_api_request",
  kwargs: {
    session_id: `session-${index >> 5}`,
    api_request_id: `request-${index}`,
    platform: "telegram",
    provider: "openai",
    model: "gpt-4o",
    base_url: "https://api.openai.com/v1",
    usage: { input_tokens: 1000 + (index % 900), output_tokens: 100 + (index % 50) },
  },
});

const CASES = [
  { name: "stops", plugin: "stop-ledger", event: stop, settings: {} },
  { name: "calls", plugin: "usage-ledger", event: call, settings: {} },
  // It is passed every day, so each day has two warnings.
  {
    name: "calls with a budget",
    plugin: "usage-ledger",
    event: call,
    settings: { daily_budget: 10 },
  },
];

type Times = Record<"wall" | "CPU", number>;

function timed(...command: string[]): Times {
  const script = 'TIMEFORMAT="%R %U %S"; time "$@" > /dev/null';
  const { status, stderr } = spawnSync("bash", ["-c", script, "bash", ...command], {
    encoding: "utf8",
  });
  if (status !== 0) throw new Error(stderr);
  const [wall, user, system] = stderr.trim().split(/\s/).slice(-3).map(Number);
  return { wall, CPU: user + system };
}

function print(measure: string, clock: keyof Times, pairs: Times[][]): void {
  const ratios = pairs.map(([ours, other]) => ours[clock] / other[clock]);
  printRatio(`${measure}, ${clock} time`, {
    figures: [0, 1].map((side) => duration(median(pairs.map((pair) => pair[side][clock])))),
    ratio: median(ratios),
    spread: [Math.min(...ratios), Math.max(...ratios)],
  });
}

export async function replay(): Promise<void> {
  for (const { name, plugin, event, settings } of CASES) {
    const folder = mkdtempSync(join(tmpdir(), "bench-replay-"));
    try {
      const [many, few] = [EVENTS, EVENTS / 10].map((length) => {
        const file = join(folder, `${length}.jsonl`);
        const line = (_: unknown, index: number): string =>
          `${JSON.stringify({ at: 1_790_000_000 + 20 * index, ...event(index) })}\n`;
        writeFileSync(file, Array.from({ length }, line).join(""));
        return file;
      });
      const ours = (file: string): Times => {
        const home = join(folder, "home");
        rmSync(home, { recursive: true, force: true });
        mkdirSync(home);
        const config = { plugins: { entries: { [plugin]: { settings } } } };
        writeFileSync(join(home, "config.yaml"), JSON.stringify(config));
        return timed(process.execPath, cliPath, "replay", file, "--plugin", plugin, "--home", home);
      };
      const rounds = Array.from({ length: ROUNDS }, (_, round) => [
        ours(many),
        timed("python3", BASELINE, many, join(folder, `baseline-${round}`)),
        ours(few),
      ]);
      const measure = `\`replay\` of 100,000 ${name}`;
      print(measure, "wall", rounds);
      print(measure, "CPU", rounds);
      print(
        `${measure} against 10,000`,
        "CPU",
        rounds.map(([all, , tenth]) => [all, tenth]),
      );
    } finally {
      rmSync(folder, { recursive: true });
    }
  }
}
