// The child process of `inspect`: it loads each plugin that it is sent, and starts none.
import { errorMessage, type Plugin } from "@hermes/plugin-sdk";
import { describePlugin, readSettings } from "@hermes/plugin-sdk/host";
import { ledgerOf } from "@hermes/plugin-sdk/ledger";
import { openState } from "@hermes/plugin-sdk/storage";
import { type Problem, problem, problemFrom } from "./doctor/findings.ts";
import { importPlugin } from "./import-plugin.ts";
import type { Inspection, Subject } from "./inspect.ts";

function checkSettings(plugin: Plugin, settings: unknown): Problem[] {
  try {
    const fix = `see and change its settings with: hermes-plugins config ${plugin.name}`;
    return readSettings(plugin, settings).problems.map(({ message }) => problem(message, fix));
  } catch (error) {
    return [problemFrom(error)];
  }
}

async function examine({ entry, label, settings, stateFile }: Subject): Promise<Inspection> {
  const plugin = await importPlugin(entry, label);
  const problems = settings ? checkSettings(plugin, settings) : [];
  if (plugin.state && stateFile) {
    await openState(stateFile, plugin.state)
      .read()
      .catch((error) => problems.push(problemFrom(error)));
  }
  return {
    loads: true,
    manifest: describePlugin(plugin),
    hasUninstall: plugin.uninstall !== undefined,
    ledgerFile: ledgerOf(plugin)?.file,
    problems,
  };
}

process.on("disconnect", () => process.exit());
process.on("message", async (subject: Subject) => {
  const inspection = await examine(subject).catch(
    (error): Inspection => ({ loads: false, reason: errorMessage(error) }),
  );
  process.send?.({ inspection });
});
