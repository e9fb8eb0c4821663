import type { Origin } from "./origin.ts";

/** The circumstances of one event, decision or command. */
export interface Call {
  origin?: Origin;
  /** When the host saw it, in epoch seconds. Default: now. */
  at?: number;
  monotonic?: number;
  /** Nobody asked for it, as with a schedule, so it has an owner's rights. */
  unprompted?: boolean;
  /** Deliver to this plugin alone. */
  plugin?: string;
  /** The host has applied the subscription's filters already. */
  filtered?: boolean;
  /** Any value, handed back to the host's services as `caller.scope`. */
  scope?: unknown;
}

export interface DecisionCall extends Call {
  /** Whether the host acted on the verdict. Without this, a verdict given in time counts. */
  acknowledged?: Promise<boolean>;
  /** The host cannot send while it waits, so `ctx.send` is put off until after the verdict. */
  blocksSending?: boolean;
}
