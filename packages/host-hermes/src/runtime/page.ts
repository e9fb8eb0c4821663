import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import {
  errorMessage,
  isPluginError,
  isRecord,
  type MissingLedger,
  type PageQuery,
  PluginError,
} from "@hermes/plugin-sdk";
import { asPlugin, Dispatcher } from "@hermes/plugin-sdk/host";
import { ledgerOf } from "@hermes/plugin-sdk/ledger";
import { readTimeZone } from "../config/time-zone.ts";
import { withDerivedHooks } from "../declaration.ts";
import { readGatewayState } from "../gateway-state/index.ts";
import { driverIn, openHomeStore } from "../home-store.ts";
import type { PluginSource } from "./frames.ts";
import { loadPlugin } from "./load-plugin.ts";
import { bridgedUsage } from "./usage.ts";

// Answers one request of a plugin's page, and ends. `dashboard.py` starts it.

interface Request {
  home: string;
  dashboardHome: string;
  hooks: string[] | null;
  plugin: PluginSource;
  installed: (PluginSource & { isEnabled: boolean })[];
  unreadable: MissingLedger[];
  /** JSON, as the browser sent it. */
  query: string;
}

function parseQuery(text: string): PageQuery {
  const wrong = new PluginError("usage", "The query must be a JSON object of strings.");
  let query: unknown;
  try {
    query = JSON.parse(text);
  } catch {
    throw wrong;
  }
  if (!isRecord(query) || Object.values(query).some((value) => typeof value !== "string")) {
    throw wrong;
  }
  return query as PageQuery;
}

/** Only its code tells whether a plugin has a ledger. The others are not started. */
async function loadLedgers(dispatcher: Dispatcher, request: Request): Promise<MissingLedger[]> {
  const missing = [...request.unreadable];
  for (const source of request.installed.filter(({ name }) => name !== request.plugin.name)) {
    const ledger = source.name;
    try {
      // If the code does not load, `loadPlugin` says why.
      const module = await import(pathToFileURL(source.entry).href).catch(() => undefined);
      if (module && !ledgerOf(asPlugin(module.default, source.entry))) continue;
      if (source.isEnabled) await loadPlugin(dispatcher, source);
      else
        missing.push({ ledger, message: `it is not enabled; run hermes plugins enable ${ledger}` });
    } catch (error) {
      missing.push({ ledger, message: errorMessage(error) });
    }
  }
  return missing;
}

async function answer(request: Request): Promise<unknown> {
  const { home, hooks, plugin } = request;
  const query = parseQuery(request.query);
  let loading: Promise<MissingLedger[]> | undefined;
  const dispatcher: Dispatcher = new Dispatcher({
    name: "this Hermes",
    home,
    store: await openHomeStore(home, plugin.store, driverIn(request.dashboardHome)),
    gateway: () => readGatewayState(home),
    hooks: hooks ? withDerivedHooks(hooks) : undefined,
    timeZone: readTimeZone(plugin.timeZone).timeZone,
    services: { usage: bridgedUsage(home) },
    loadLedgers() {
      loading ??= loadLedgers(dispatcher, request);
      return loading;
    },
  });
  try {
    await loadPlugin(dispatcher, plugin);
    await dispatcher.handled(plugin.name);
    const page = dispatcher.plugins[0]?.page;
    if (!page) throw new PluginError("unavailable", "This tab is gone. Restart the dashboard.");
    // Hermes has checked the login, which opens every setting and key too.
    return await page.data(query, dispatcher.context(plugin.name, { unprompted: true }));
  } finally {
    await dispatcher.close();
  }
}

const result = await answer((await json(process.stdin)) as Request).then(
  (value) => ({ value }),
  (error) => ({ error: { message: errorMessage(error), isUsage: isPluginError(error, "usage") } }),
);
process.stdout.write(`\x1e${JSON.stringify(result)}\n`, () => process.exit());
