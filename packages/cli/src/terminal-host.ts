import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import {
  configurationLimitsIn,
  openHermesConfig,
  probeHermes,
  settingsFor,
} from "@hermes/host-hermes";
import { isPluginError, isRecord, type Plugin, PluginError, type Skills } from "@hermes/plugin-sdk";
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
}

/** The home's skills. Writing one from here must not get around Hermes' approval step. */
function skillsOf(home: string, config: Record<string, unknown>): Skills {
  const skills = folderSkills(home);
  const isPending = async (id: string): Promise<boolean> =>
    existsSync(join(home, "pending", "skills", `${basename(id)}.json`));
  if (!isRecord(config.skills) || !config.skills.write_approval) return { ...skills, isPending };
  const refuse = (): Promise<never> =>
    Promise.reject(
      new PluginError("unavailable", "skills.write_approval is on, so do this in a chat"),
    );
  return { view: skills.view, isPending, create: refuse, patch: refuse, replace: refuse };
}

/** Runs `use` with the plugins loaded outside Hermes, with the home's settings and secrets. */
export async function withTerminalHost<T>(
  { home, plugins, host = {}, settingsHome = home, toleratesSettings }: TerminalHostOptions,
  use: (dispatcher: Dispatcher) => Promise<T>,
): Promise<T> {
  const config = await openHermesConfig(settingsHome).read();
  const secrets = plugins.some((each) => Object.keys(each.secrets).length > 0)
    ? readSecrets(home)
    : {};
  let isLoading = true;
  const dispatcher = new Dispatcher({
    name: "hermes",
    home,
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
        dispatcher.load(plugin, { settings: settingsFor(config, plugin), secrets });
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
