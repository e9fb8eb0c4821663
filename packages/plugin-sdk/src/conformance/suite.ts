import type { HostDeclaration } from "../host/declaration.ts";
import type { Awaitable } from "../plugin.ts";
import { ACTION_CHECKS } from "./action-checks.ts";
import type { HostDriver, HostSetup } from "./driver.ts";
import { EVENT_CHECKS } from "./event-checks.ts";
import { CLOSING_CHECKS, PLUGIN_CHECKS } from "./plugin-checks.ts";
import { probe } from "./probe.ts";
import { type Check, Trial, WORDS } from "./trial.ts";
import { VERDICT_CHECKS } from "./verdict-checks.ts";

const CHECKS = [
  ...PLUGIN_CHECKS,
  ...EVENT_CHECKS,
  ...VERDICT_CHECKS,
  ...ACTION_CHECKS,
  ...CLOSING_CHECKS,
];

export interface ConformanceOptions {
  declaration: HostDeclaration;
  /** Starts the host with `setup.plugin` loaded. It is called once, by the first check. */
  start(setup: HostSetup): Awaitable<HostDriver>;
  /**
   * Also checks tools, schedules, `transform_tool_result` and `llm_execution`. The driver must then
   * know `pluginTool` and `toolResult`, and play a turn that reaches no model.
   */
  actions?: boolean;
  /** How long to wait for an event. Default 30,000. */
  patienceMs?: number;
}

export interface ConformanceSuite {
  /** Run them one at a time and in order. A check that fails rejects with the reason. */
  checks: { name: string; run(): Promise<void> }[];
  /** The names of the checks left out, because the host or its driver lacks what they need. */
  notApplicable: string[];
  close(): Promise<void>;
}

function applies({ declaration, actions }: ConformanceOptions, check: Check): boolean {
  if (!actions && ACTION_CHECKS.includes(check)) return false;
  const { needs = [], verdict } = check;
  const { hooks, services, features, watchOnly = [] } = declaration;
  const declared = [...hooks, ...services, ...features];
  if (features.includes("resident")) declared.push("schedules");
  const actsOnVerdict = !verdict || (hooks.includes(verdict) && !watchOnly.includes(verdict));
  return actsOnVerdict && needs.every((need) => declared.includes(need));
}

/** The checks that hold a host to its declaration, for any test runner or none. */
export function conformanceSuite(options: ConformanceOptions): ConformanceSuite {
  const { declaration, patienceMs = 30_000 } = options;
  let started: Promise<HostDriver> | undefined;
  let stopped: Promise<void> | undefined;

  async function start(): Promise<HostDriver> {
    const driver = await options.start({
      plugin: probe,
      settings: { word: WORDS.setting, ...(options.actions && { cron: "*/2 * * * * *" }) },
      secrets: { CONFORMANCE_WORD: WORDS.secret },
      sideAnswer: JSON.stringify({ answer: WORDS.sideAnswer }),
    });
    return {
      home: driver.home,
      turn: (script) => driver.turn(script),
      command: (line) => driver.command(line),
      received: driver.received?.bind(driver),
      react: driver.react?.bind(driver),
      passTime: driver.passTime?.bind(driver),
      dispose: driver.dispose?.bind(driver),
      stop() {
        stopped ??= driver.stop();
        return stopped;
      },
    };
  }

  return {
    checks: CHECKS.filter((check) => applies(options, check)).map((check) => ({
      name: check.name,
      async run() {
        started ??= start();
        await check.run(new Trial(await started, declaration, patienceMs));
      },
    })),
    notApplicable: CHECKS.filter((check) => !applies(options, check)).map(({ name }) => name),
    async close() {
      // A failure to start was reported by the first check.
      const driver = await started?.catch(() => undefined);
      try {
        await driver?.stop();
      } finally {
        await driver?.dispose?.();
      }
    },
  };
}
