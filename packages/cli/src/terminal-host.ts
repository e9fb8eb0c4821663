import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import {
  configurationLimitsIn,
  openHermesConfig,
  probeHermes,
  settingsFor,
} from "@hermes/host-hermes";
import { readGatewayState } from "@hermes/host-hermes/gateway-state";
import {
  errorMessage,
  isPluginError,
  isRecord,
  type Plugin,
  PluginError,
  type Skills,
} from "@hermes/plugin-sdk";
import { Dispatcher, folderSkills, type Host } from "@hermes/plugin-sdk/host";
import { readSecrets } from "./secrets.ts";
import { tell } from "./terminal.ts";

export interface TerminalHostOptions {
  home: string;
  plugins: readonly Plugin[];
  /** Laid over what a terminal offers. */
  host?: Partial<Host>;
  /** The home whose config.yaml holds the settings, if it is another. */
  settingsHome?: string;
  /** Falls back to the defaults where the user's settings are wrong. */
  toleratesSettings?: boolean;
  /** Warns and uses the defaults if config.yaml cannot be read. */
  toleratesConfig?: boolean;
}

const warnings = new Set<string>();

function goOnWithout(error: unknown): undefined {
  const warning = `Using default settings: ${errorMessage(error)}`;
  if (!warnings.has(warning)) tell(warning);
  warnings.add(warning);
}

/** The home's skills. Writing one from here must not get around Hermes' approval step. */
function skillsOf(home: string, config: Record<string, unknown> | undefined): Skills {
  const skills = folderSkills(home);
  const isPending = async (id: string): Promise<boolean> =>
    existsSync(join(home, "pending", "skills", `${basename(id)}.json`));
  if (config && !(isRecord(config.skills) && config.skills.write_approval))
    return { ...skills, isPending };
  const reason = config
    ? "skills.write_approval is on, so do this in a chat"
    : "config.yaml may ask for approval of skill changes, and cannot be read; correct it first";
  const refuse = (): Promise<never> => Promise.reject(new PluginError("unavailable", reason));
  return { view: skills.view, isPending, create: refuse, patch: refuse, replace: refuse };
}

/** Runs `use` with the plugins loaded outside Hermes, with the home's settings and secrets. */
export async function withTerminalHost<T>(
  {
    home,
    plugins,
    host = {},
    settingsHome = home,
    toleratesSettings,
    toleratesConfig,
  }: TerminalHostOptions,
  use: (dispatcher: Dispatcher) => Promise<T>,
): Promise<T> {
  const config = await openHermesConfig(settingsHome)
    .read()
    .catch(toleratesConfig ? goOnWithout : undefined);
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
    log(level, plugin, message) {
      // Loading warns of the services that a terminal lacks, which is no news here.
      if (level === "error" || (level === "warn" && !isLoading)) tell(`${plugin}: ${message}`);
    },
    ...host,
    services: { config: openHermesConfig(home), skills: skillsOf(home, config), ...host.services },
  });
  try {
    for (const plugin of plugins) {
      try {
        dispatcher.load(plugin, { settings: settingsFor(config ?? {}, plugin), secrets });
      } catch (error) {
        if (!toleratesSettings || !isPluginError(error, "invalid_settings")) throw error;
        dispatcher.load(plugin, { secrets });
      }
    }
    isLoading = false;
    return await use(dispatcher);
  } finally {
    await dispatcher.close();
  }
}
