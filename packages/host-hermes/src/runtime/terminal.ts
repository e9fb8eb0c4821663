import { once } from "node:events";
import { createInterface } from "node:readline";
import { errorMessage } from "@hermes/plugin-sdk";
import { Dispatcher } from "@hermes/plugin-sdk/host";
import { openHermesConfig } from "../config/index.ts";
import { readGatewayState } from "../gateway-state/index.ts";
import { configurationLimitsIn } from "../probe.ts";
import type { PluginSource } from "./frames.ts";
import { loadPlugin } from "./load-plugin.ts";
import { knownTimeZone } from "./review.ts";

// `hermes <plugin> …`: runs one plugin's command line in the foreground. `terminal.py` starts it.

interface Request {
  home: string;
  hermesSource: string | null;
  plugin: PluginSource;
  argv: string[];
}

async function run(): Promise<number> {
  const interrupted = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interrupted.abort());
  // One line comes. The pipe then stays open for as long as Hermes wants the command to run.
  const input = createInterface({ input: process.stdin }).on("close", () => interrupted.abort());
  const [line] = await once(input, "line", { signal: interrupted.signal });
  const { home, hermesSource, plugin, argv } = JSON.parse(line) as Request;
  let isLoading = true;
  const dispatcher = new Dispatcher({
    gateway: () => readGatewayState(home),
    name: "the Hermes command line",
    home,
    timeZone: knownTimeZone(plugin.timeZone),
    features: configurationLimitsIn(hermesSource ?? undefined),
    services: { config: openHermesConfig(home) },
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
