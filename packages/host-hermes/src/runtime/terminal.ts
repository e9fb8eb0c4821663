import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createInterface, type Interface } from "node:readline";
import { errorMessage, PluginError } from "@hermes/plugin-sdk";
import { Dispatcher, type HostServices } from "@hermes/plugin-sdk/host";
import { openHermesConfig } from "../config/index.ts";
import { readTimeZone } from "../config/time-zone.ts";
import { readGatewayState } from "../gateway-state/index.ts";
import { openHomeStore } from "../home-store.ts";
import { configurationLimitsIn } from "../probe.ts";
import type { PluginSource, Result } from "./frames.ts";
import { loadPlugin } from "./load-plugin.ts";
import { hermesSkills } from "./skills.ts";
import { bridgedUsage } from "./usage.ts";

// `hermes <plugin> …`: runs one plugin's command line in the foreground. `terminal.py` starts it.

interface Request {
  home: string;
  hermesSource: string | null;
  plugin: PluginSource;
  argv: string[];
  /** Where to ask Hermes for a service. Its answers come on stdin. */
  requestsFd?: number | null;
}

function lentByHermes(home: string, requestsFd: number, input: Interface): HostServices {
  const waiting = new Map<number, (result: Result) => void>();
  let lastId = 0;
  input.on("line", (line) => {
    const result = JSON.parse(line) as Result;
    waiting.get(result.id)?.(result);
    waiting.delete(result.id);
  });
  input.on("close", () => {
    const error = { code: "unavailable", message: "the command was stopped" } as const;
    for (const [id, settle] of waiting) settle({ t: "result", id, error });
  });
  const request = <T>(method: string, params: object): Promise<T> =>
    new Promise((resolve, reject) => {
      waiting.set(++lastId, ({ value, error }) =>
        error ? reject(new PluginError(error.code, error.message)) : resolve(value as T),
      );
      writeFileSync(requestsFd, `${JSON.stringify({ id: lastId, method, params })}\n`);
    });
  return {
    model: (asked) => request("model", asked),
    skills: hermesSkills(home, (tool, args) => request("skills", { tool, args })),
  };
}

async function run(): Promise<number> {
  const interrupted = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interrupted.abort());
  // One line comes. The pipe then stays open for as long as Hermes wants the command to run.
  const input = createInterface({ input: process.stdin }).on("close", () => interrupted.abort());
  const [line] = await once(input, "line", { signal: interrupted.signal });
  const { home, hermesSource, plugin, argv, requestsFd } = JSON.parse(line) as Request;
  let isLoading = true;
  const dispatcher = new Dispatcher({
    gateway: () => readGatewayState(home),
    name: "the Hermes command line",
    home,
    store: await openHomeStore(home, plugin.store),
    timeZone: readTimeZone(plugin.timeZone).timeZone,
    features: configurationLimitsIn(hermesSource ?? undefined),
    services: {
      usage: bridgedUsage(home),
      config: openHermesConfig(home),
      ...(requestsFd ? lentByHermes(home, requestsFd, input) : {}),
    },
    log(level, name, message) {
      // Loading warns of the services that a terminal lacks, which is no news here.
      if (level === "error" || (level === "warn" && !isLoading))
        console.error(`${name}: ${message}`);
    },
  });
  await loadPlugin(dispatcher, plugin);
  isLoading = false;
  try {
    return await dispatcher.cli(plugin.name, argv, {
      print: console.log,
      printError: console.error,
      signal: interrupted.signal,
    });
  } finally {
    await dispatcher.close();
  }
}

const code = await run().catch((error) => {
  console.error(errorMessage(error));
  return 1;
});
process.stdout.write("", () => process.exit(code));
