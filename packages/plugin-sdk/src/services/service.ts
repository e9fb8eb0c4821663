import type { PluginError } from "../errors.ts";
import type { Origin } from "../origin.ts";

/** Who is using a service. */
export interface Caller {
  plugin: string;
  origin: Origin;
  /** The `scope` of the call that the plugin is acting on, if any. */
  scope: unknown;
  /** The dispatcher is telling an owner about this plugin, which need not have asked to send. */
  isNotice?: boolean;
}

/** One context's use of a service. */
export interface Loan<Supplied> {
  /** What the host has for it, if anything. */
  supplied: Supplied | undefined;
  caller: Caller;
  /** Why a service that the host lacks cannot be used. */
  lacking(): PluginError;
}

/** Asks a host in another process. `params` and the answer are JSON. */
export type WireRequest = <T>(service: string, params: object, caller: Caller) => Promise<T>;

/** One entry of `needs`. A host supplies `Supplied`, and `ctx` gains the members of `Lent`. */
export interface Service<Lent, Supplied, Extras = unknown> {
  /** Its line under "May" in the disclosure. */
  may: string;
  /** The SDK supplies it in every host. */
  isBuiltIn?: boolean;
  /** A service that the host lacks is still lent, and rejects when it is used. */
  lend(loan: Loan<Supplied> & Extras): Lent;
  /** What a host at the other end of a pipe supplies. */
  overWire?(request: WireRequest): Supplied;
}
