import { join } from "node:path";
import {
  expandVariables,
  misplacedSettings,
  openHermesConfig,
  settingsFor,
  timeZoneOf,
  withoutUnset,
} from "@hermes/host-hermes";
import type { PluginManifest } from "@hermes/plugin-sdk/host";
import { type Problem, problem } from "./doctor/findings.ts";
import { namesIn } from "./files.ts";
import { readSecrets } from "./secrets.ts";

/** A home's `config.yaml` and `.env`, read as its gateway reads them. */
export interface HomeConfig {
  /** With `${NAME}` as it is written. */
  written: Record<string, unknown>;
  timeZone: string | undefined;
  /** The mistakes that concern every plugin. */
  problems: Problem[];
  /** What a plugin is given, and the mistakes that its own schema cannot see. */
  settingsOf(manifest: PluginManifest): { settings: Record<string, unknown>; problems: Problem[] };
}

export async function readHomeConfig(home: string): Promise<HomeConfig> {
  const { value: written, repeatedKeys } = await openHermesConfig(home).examine();
  const variables = readSecrets(home);
  const zone = timeZoneOf(expandVariables({ timezone: written.timezone }, variables), variables);
  const problems = repeatedKeys.map(({ key, line }) =>
    problem(
      `config.yaml has "${key}" a second time at line ${line}: Hermes 0.19 ignores the first, and 0.22 the whole file`,
      "merge the two",
    ),
  );
  if (zone.problem) problems.push(problem(zone.problem.text, zone.problem.fix));

  const settingsOf: HomeConfig["settingsOf"] = (manifest) => {
    const keys = Object.keys(manifest.settings);
    const others = namesIn(join(home, "plugins")).filter((name) => name !== manifest.name);
    const problems = misplacedSettings(written, { ...manifest, keys }, others).map(
      ({ key, advice }) => problem(`${key} in config.yaml is ignored`, advice),
    );
    const expanded = expandVariables(settingsFor(written, manifest), variables);
    const { settings, unset } = withoutUnset(manifest.name, expanded);
    problems.push(...unset.map((text) => problem(text, `put it in ${join(home, ".env")}`)));
    return { settings, problems };
  };
  return { written, timeZone: zone.timeZone, problems, settingsOf };
}

/** For showing times, which an unreadable config.yaml must not prevent. */
export function homeTimeZone(home: string): Promise<string | undefined> {
  return readHomeConfig(home).then(
    ({ timeZone }) => timeZone,
    () => undefined,
  );
}
