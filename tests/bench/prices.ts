import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { openHermesUsage } from "@hermes/host-hermes";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import usageLedger from "@hermes/usage-ledger";
import { homeFor } from "./homes.ts";
import { printFigure } from "./results.ts";

const SCRIPT = fileURLToPath(new URL("picker.py", import.meta.url));

/** Counts the models in Hermes' picker that `/spend` cannot price, with the caches of `PRICES_HOME`. */
export async function prices(): Promise<void> {
  const { build, env, home } = await homeFor("prices", { plugins: [] });
  const calls: object[] = JSON.parse(
    execFileSync(build.python, ["-B", SCRIPT], { env, encoding: "utf8" }),
  );
  const { catalogue } = openHermesUsage(process.env.PRICES_HOME ?? home.path);
  const host = createFakeHost({ plugins: [usageLedger], services: { usage: { catalogue } } });
  for (const call of calls) await host.emit("post_api_request", call);
  const { rows, total } = JSON.parse(await host.command("/spend providers", { format: "json" }));
  await host.close();
  const nous = rows.find(({ provider }) => provider === "nous");
  printFigure(
    "Unpriced models in Hermes' picker",
    `${total.unpriced} of ${total.calls}; of Nous Portal's, ${nous.unpriced} of ${nous.calls}`,
  );
}
