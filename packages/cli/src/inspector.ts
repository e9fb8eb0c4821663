// The child process of `inspect`: it loads each plugin that it is sent, and starts none.
import { errorMessage, openState } from "@hermes/plugin-sdk";
import { describePlugin, parseSettings } from "@hermes/plugin-sdk/host";
import { ledgerOf } from "@hermes/plugin-sdk/ledger";
import { importPlugin } from "./import-plugin.ts";
import type { Inspection, Subject } from "./inspect.ts";

async function faultOf(check: () => unknown): Promise<string | undefined> {
  return Promise.resolve()
    .then(check)
    .then(() => undefined, errorMessage);
}

async function examine({ entry, label, settings, stateFile }: Subject): Promise<Inspection> {
  const plugin = await importPlugin(entry, label);
  const { state } = plugin;
  return {
    loads: true,
    manifest: describePlugin(plugin),
    hasUninstall: plugin.uninstall !== undefined,
    ledgerFile: ledgerOf(plugin)?.file,
    settingsFault: await faultOf(() => settings && parseSettings(plugin, settings)),
    stateFault: await faultOf(() => state && stateFile && openState(stateFile, state).read()),
  };
}

process.on("disconnect", () => process.exit());
process.on("message", async (subject: Subject) => {
  const inspection = await examine(subject).catch(
    (error): Inspection => ({ loads: false, reason: errorMessage(error) }),
  );
  process.send?.({ inspection });
});
