import { configService } from "./config.ts";
import { ledgersService } from "./ledgers.ts";
import { modelService } from "./model.ts";
import { profilesService } from "./profiles.ts";
import { sendService } from "./send.ts";
import type { WireRequest } from "./service.ts";
import { skillsService } from "./skills.ts";
import { turnsService } from "./turns.ts";
import { usageService } from "./usage.ts";

/** Everything that `needs` can name. A new service is a file beside this one and a line here. */
export const SERVICES = {
  send: sendService,
  model: modelService,
  skills: skillsService,
  config: configService,
  turns: turnsService,
  usage: usageService,
  profiles: profilesService,
  ledgers: ledgersService,
};

export type ServiceName = keyof typeof SERVICES;

/** What each entry of `needs` adds to `ctx`. */
export type Services = { [N in ServiceName]: ReturnType<(typeof SERVICES)[N]["lend"]> };

type SuppliedFor<S extends { lend(loan: never): unknown }> = S["lend"] extends (
  loan: infer L extends { supplied: unknown },
) => unknown
  ? L["supplied"]
  : never;

/** What a host lends. Reject with the code `refused` when trying again cannot help. */
export type HostServices = { [N in ServiceName]?: SuppliedFor<(typeof SERVICES)[N]> };

export const SERVICE_NAMES = Object.keys(SERVICES) as ServiceName[];

/** The services of a host in another process, for those that have a wire form. */
export function servicesOverWire(request: WireRequest): HostServices {
  return Object.fromEntries(
    SERVICE_NAMES.map((name) => [name, SERVICES[name].overWire?.(request)]),
  );
}
