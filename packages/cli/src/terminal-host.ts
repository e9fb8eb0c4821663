import {
  configurationLimitsIn,
  openHermesConfig,
  openHermesUsage,
  probeHermes,
  terminalSkills,
} from "@hermes/host-hermes";
import { readGatewayState } from "@hermes/host-hermes/gateway-state";
import { errorMessage, type Plugin } from "@hermes/plugin-sdk";
import { Dispatcher, describePlugin, type Host, readSettings } from "@hermes/plugin-sdk/host";
import { sentence } from "./doctor/findings.ts";
import { readHomeConfig } from "./home-config.ts";
import { readSecrets } from "./secrets.ts";
import { tell } from "./terminal.ts";

export interface TerminalHostOptions {
  home: string;
  plugins: readonly Plugin[];
  /** Laid over what a terminal offers. */
  host?: Partial<Host>;
  /** The home whose config.yaml holds the settings, if it is another. */
  settingsHome?: string;
  /** Warns and uses the defaults if config.yaml cannot be read. */
  toleratesConfig?: boolean;
}

const warnings = new Set<string>();

/** A report opens one home many times. */
function warnOnce(warning: string): undefined {
  if (!warnings.has(warning)) tell(warning);
  warnings.add(warning);
}

/** Runs `use` with the plugins loaded outside Hermes, with the home's settings and secrets. */
export async function withTerminalHost<T>(
  { home, plugins, host = {}, settingsHome = home, toleratesConfig }: TerminalHostOptions,
  use: (dispatcher: Dispatcher) => Promise<T>,
): Promise<T> {
  const config = await readHomeConfig(settingsHome).catch((error) => {
    if (!toleratesConfig) throw error;
    return warnOnce(`Using default settings: ${errorMessage(error)}`);
  });
  for (const mistake of config?.problems ?? []) warnOnce(sentence(mistake));
  const secrets = plugins.some((each) => Object.keys(each.secrets).length > 0)
    ? readSecrets(home)
    : {};
  let isLoading = true;
  const dispatcher = new Dispatcher({
    name: "hermes",
    home,
    gateway: () => readGatewayState(home),
    features: plugins.some((each) => each.needs.includes("config"))
      ? configurationLimitsIn(probeHermes()?.source)
      : [],
    log(level, plugin, message, stack) {
      // Loading warns of the services that a terminal lacks, which is no news here.
      if (level === "error" || (level === "warn" && !isLoading)) tell(`${plugin}: ${message}`);
      if (stack && process.env.HERMES_PLUGINS_DEBUG) tell(stack);
    },
    ...host,
    timeZone: host.timeZone ?? config?.timeZone,
    services: {
      config: openHermesConfig(home),
      usage: openHermesUsage(home),
      skills: terminalSkills(home, config?.written, () => readSecrets(home)),
      ...host.services,
    },
  });
  try {
    for (const plugin of plugins) {
      const { settings = {}, problems = [] } = config?.settingsOf(describePlugin(plugin)) ?? {};
      for (const mistake of problems) warnOnce(sentence(mistake));
      for (const { message } of readSettings(plugin, settings).problems) {
        warnOnce(`${plugin.name}: ${message}`);
      }
      dispatcher.load(plugin, { settings, secrets, tolerant: true });
    }
    isLoading = false;
    return await use(dispatcher);
  } finally {
    await dispatcher.close();
  }
}
