import { nearest } from "@hermes/plugin-sdk/internal";
import type { Variables } from "./variables.ts";

/** JavaScript takes offsets, any letter case and names such as `PST`. Python's zoneinfo does not. */
function isZone(name: string): boolean {
  if (/^(?:[-+]|(?!UTC|GMT|[CEMW]ET|[EHM]ST|PRC|RO[CK])[A-Z]{3}$)/.test(name)) return false;
  try {
    const { timeZone } = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions();
    return timeZone === name || timeZone.toLowerCase() !== name.toLowerCase();
  } catch {
    return false;
  }
}

function zoneMeant(name: string): string | undefined {
  const zones = ["UTC", ...Intl.supportedValuesOf("timeZone")];
  const city = `/${name.toLowerCase().replaceAll(" ", "_")}`;
  return zones.find((zone) => zone.toLowerCase().endsWith(city)) ?? nearest(name, zones);
}

/** Without a zone, or with a `problem`, Hermes uses the machine's. */
export function readTimeZone(
  name: string | null | undefined,
  source = "Hermes' timezone",
): { timeZone?: string; problem?: { text: string; fix: string } } {
  if (!name) return {};
  if (isZone(name)) return { timeZone: name };
  return {
    problem: {
      text: `${source} is "${name}", which is no time zone, so the machine's is used`,
      fix: `write ${zoneMeant(name) ?? "a name such as Europe/Berlin"}`,
    },
  };
}

/** The zone of a home's gateway, which lets `timezone:` win over `HERMES_TIMEZONE`. */
export function timeZoneOf(
  config: Record<string, unknown>,
  variables: Variables,
): ReturnType<typeof readTimeZone> {
  const configured = String(config.timezone ?? "").trim();
  return configured
    ? readTimeZone(configured, "timezone in config.yaml")
    : readTimeZone(variables.HERMES_TIMEZONE?.trim(), "HERMES_TIMEZONE");
}
