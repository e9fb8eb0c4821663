import type { CliExtras } from "@hermes/plugin-sdk";
import { hermesFor } from "./home.ts";
import type { Invocation } from "./invocation.ts";
import { interruption, print, tell } from "./terminal.ts";

/**
 * The terminal as a plugin sees it. A plugin does not know of `--home`, so the commands in its
 * messages get it. Its results may be JSON or a user's words, so those get a note instead.
 */
export function pluginOutput(invocation: Invocation, plugin: string): Omit<CliExtras, "signal"> {
  let isNoted = !invocation.has("home") && !invocation.has("profile");
  return {
    print(text) {
      print(text);
      if (isNoted || invocation.withHome(text, plugin) === text) return;
      isNoted = true;
      tell(
        `For this home, start such commands with: ${hermesFor(invocation.home)} …, or ${invocation.suggest("…")}`,
      );
    },
    printError: (text) => tell(invocation.withHome(text, plugin)),
  };
}

export function pluginTerminal(invocation: Invocation, plugin: string): CliExtras {
  return { ...pluginOutput(invocation, plugin), signal: interruption() };
}
