import { text } from "node:stream/consumers";
import { errorMessage } from "@hermes/plugin-sdk";
import { Dispatcher } from "@hermes/plugin-sdk/host";
import { openHermesConfig } from "../config/index.ts";
import type { PluginSource } from "./frames.ts";
import { loadPlugin } from "./load-plugin.ts";

// `hermes <plugin> …`: runs one plugin's command line in the foreground. `terminal.py` starts it.

async function run(): Promise<number> {
  const { home, plugin, argv } = JSON.parse(await text(process.stdin)) as {
    home: string;
    plugin: PluginSource;
    argv: string[];
  };
  const interrupted = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interrupted.abort());
  const dispatcher = new Dispatcher({
    name: "the Hermes command line",
    home,
    services: { config: openHermesConfig(home) },
    log: (level, name, message) => level === "error" && console.error(`${name}: ${message}`),
  });
  await loadPlugin(dispatcher, plugin);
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
