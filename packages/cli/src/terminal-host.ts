import {
  configurationLimitsIn,
  openHermesConfig,
  openHermesUsage,
  probeHermes,
  terminalSkills,
} from "@hermes/host-hermes";
import { readGatewayState } from "@hermes/host-hermes/gateway-state";
import {
  errorMessage,
  type HostProfile,
  type MissingLedger,
  type Plugin,
} from "@hermes/plugin-sdk";
import { Dispatcher, describePlugin, type Host, readSettings } from "@hermes/plugin-sdk/host";
import { ledgerOf } from "@hermes/plugin-sdk/ledger";
import type { Choice } from "./choose-plugins.ts";
import { sentence } from "./doctor/findings.ts";
import { allProfiles } from "./home.ts";
import { readHomeConfig } from "./home-config.ts";
import { sharedStoreOf } from "./home-store.ts";
import { readSecrets } from "./secrets.ts";
import { tell } from "./terminal.ts";

export interface TerminalHostOptions {
  home: string;
  plugins: readonly Plugin[];
  /** Everything installed, of which the ledgers are loaded once a plugin reads them. */
  installed?: readonly Choice[];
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
  {
    home,
    plugins,
    installed = [],
    host = {},
    settingsHome = home,
    toleratesConfig,
  }: TerminalHostOptions,
  use: (dispatcher: Dispatcher) => Promise<T>,
): Promise<T> {
  const config = await readHomeConfig(settingsHome).catch((error) => {
    if (!toleratesConfig) throw error;
    return warnOnce(`Using default settings: ${errorMessage(error)}`);
  });
  for (const mistake of config?.problems ?? []) warnOnce(sentence(mistake));
  let isLoading = false;
  let loadingLedgers: Promise<MissingLedger[]> | undefined;
  const dispatcher = new Dispatcher({
    name: "hermes",
    home,
    store: host.store ?? (await sharedStoreOf(home)),
    gateway: () => readGatewayState(home),
    features: plugins.some((each) => each.needs.includes("config"))
      ? configurationLimitsIn(probeHermes()?.source)
      : [],
    log(level, plugin, message, stack) {
      // Loading warns of the services that a terminal lacks, which is no news here.
      if (level === "error" || (level === "warn" && !isLoading)) tell(`${plugin}: ${message}`);
      if (stack && process.env.HERMES_PLUGINS_DEBUG) tell(stack);
    },
    loadLedgers() {
      loadingLedgers ??= loadLedgers();
      return loadingLedgers;
    },
    ...host,
    timeZone: host.timeZone ?? config?.timeZone,
    services: {
      config: openHermesConfig(home),
      usage: openHermesUsage(home),
      profiles: ({ plugin }) => profilesFor(plugin),
      skills: terminalSkills(home, config?.written, () => readSecrets(home)),
      ...host.services,
    },
  });

  function profilesFor(name: string): Promise<HostProfile[]> {
    const plugin = dispatcher.plugins.find((each) => each.name === name) as Plugin;
    const described = allProfiles(home).map(async (profile) => {
      if (profile.home === home) return { ...profile, isOwn: true };
      const { settings } = (await readHomeConfig(profile.home)).settingsOf(describePlugin(plugin));
      return { ...profile, settings, store: await sharedStoreOf(profile.home) };
    });
    return Promise.all(described);
  }

  function load(plugin: Plugin): void {
    const { settings = {}, problems = [] } = config?.settingsOf(describePlugin(plugin)) ?? {};
    for (const mistake of problems) warnOnce(sentence(mistake));
    for (const { message } of readSettings(plugin, settings).problems) {
      warnOnce(`${plugin.name}: ${message}`);
    }
    const secrets = Object.keys(plugin.secrets).length > 0 ? readSecrets(home) : {};
    isLoading = true;
    try {
      dispatcher.load(plugin, { settings, secrets, tolerant: true });
    } finally {
      isLoading = false;
    }
  }

  async function loadLedgers(): Promise<MissingLedger[]> {
    const failures: MissingLedger[] = [];
    for (const choice of installed) {
      const { name } = choice.manifest;
      if (dispatcher.plugins.some((each) => each.name === name)) continue;
      try {
        const plugin = await choice.load();
        if (ledgerOf(plugin)) load(plugin);
      } catch (error) {
        failures.push({ ledger: name, message: errorMessage(error) });
      }
    }
    return failures;
  }

  try {
    for (const plugin of plugins) load(plugin);
    return await use(dispatcher);
  } finally {
    await dispatcher.close();
  }
}
