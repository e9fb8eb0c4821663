import type { HostFeature } from "../context.ts";
import type { HookName } from "../hooks/catalog.ts";
import type { DecidingHook } from "../hooks/verdicts.ts";
import type { ServiceName } from "../services/table.ts";

/** What a host supplies, as plain data. The conformance suite holds the host to it. */
export interface HostDeclaration {
  name: string;
  hooks: readonly HookName[];
  /** Deciding hooks among `hooks` whose verdicts this host cannot act on. */
  watchOnly?: readonly DecidingHook[];
  services: readonly ServiceName[];
  features: readonly HostFeature[];
  /** The platform on which it sends, if it has only one. Owners given by id alone are told there. */
  platform?: string;
}
