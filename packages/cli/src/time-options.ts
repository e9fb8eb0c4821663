import { PluginError } from "@hermes/plugin-sdk";
import { type Host, systemClock } from "@hermes/plugin-sdk/host";
import type { Invocation } from "./invocation.ts";

/** The year 5138. A larger number is nearly always milliseconds. */
export const LATEST_EPOCH_SECONDS = 1e11;

function checkedZone(timeZone: string): string {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
    return timeZone;
  } catch {
    throw new PluginError(
      "usage",
      `--tz ${timeZone} is no time zone; give one such as Europe/Berlin`,
    );
  }
}

/** The clock and the time zone that `--now` and `--tz` ask for. */
export function timeOptions(invocation: Invocation): Pick<Host, "clock" | "timeZone"> {
  const [now, zone] = [invocation.get("now"), invocation.get("tz")];
  if (now !== undefined && !(/^\d+(?:\.\d+)?$/.test(now) && Number(now) < LATEST_EPOCH_SECONDS)) {
    throw new PluginError("usage", `--now ${now} is not epoch seconds, such as 1790000000`);
  }
  return {
    clock: now === undefined ? systemClock : { ...systemClock, now: () => Number(now) },
    timeZone: zone && checkedZone(zone),
  };
}
