// The child process of `inspect`: it loads each plugin that it is sent, and starts none.
import { errorMessage, type Plugin } from "@hermes/plugin-sdk";
import { describePlugin, readSettings, stackOf } from "@hermes/plugin-sdk/host";
import { ledgerOf } from "@hermes/plugin-sdk/ledger";
import { DOCUMENTS, fileStore, stateIn } from "@hermes/plugin-sdk/storage";
import { storeOf } from "./doctor/documents.ts";
import { type Problem, problem, problemFrom } from "./doctor/findings.ts";
import { checkSchedules } from "./doctor/schedules.ts";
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

async function examine({ entry, label, settings, stored, timeZone }: Subject): Promise<Inspection> {
  const plugin = await importPlugin(entry, label);
  const problems = settings ? checkSettings(plugin, settings) : [];
  const store = typeof stored === "string" ? fileStore(stored) : stored && storeOf(stored);
  if (plugin.state && store) {
    await stateIn(store.forPlugin(plugin.name).document(DOCUMENTS.state), plugin.state)
      .read()
      .catch((error) => problems.push(problemFrom(error)));
  }
  return {
    loads: true,
    manifest: describePlugin(plugin),
    hasUninstall: plugin.uninstall !== undefined,
    ledgerFile: ledgerOf(plugin)?.file,
    problems,
    schedules: store ? await checkSchedules(plugin, settings, { store, timeZone }) : [],
  };
}

/** The frames in the plugin's own code, if that is what threw. */
function thrownAt(error: unknown): string | undefined {
  const lines = stackOf((error as Error | undefined)?.cause)?.split("\n");
  return lines?.filter((line) => !line.includes(new URL(".", import.meta.url).href)).join("\n");
}

process.on("disconnect", () => process.exit());
process.on("message", async (subject: Subject) => {
  const inspection = await examine(subject).catch(
    (error): Inspection => ({ loads: false, reason: errorMessage(error), stack: thrownAt(error) }),
  );
  process.send?.({ inspection });
});
