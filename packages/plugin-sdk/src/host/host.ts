import type { HostFeature, HostInfo, LogLevel } from "../context.ts";
import type { HookName } from "../hooks/catalog.ts";
import type { HostOwners } from "../owners.ts";
import type { MissingLedger } from "../services/ledgers.ts";
import type { OutgoingMessage, SentMessage } from "../services/send.ts";
import type { HostServices } from "../services/table.ts";
import type { Store } from "../storage/store.ts";
import type { Clock } from "./clock.ts";

export interface Problem {
  plugin: string;
  /** A hook, a command, or a step such as `start`. */
  where: string;
  message: string;
  /** Where it was thrown. Absent for a `PluginError`, whose message says what to do. */
  stack?: string;
}

/** How a host describes itself to the dispatcher. */
export interface Host {
  name: string;
  /** Plugins keep their data under `<home>/plugin-data/`. */
  home: string;
  /** Holds state, outboxes and ledger rows. Default: files under `home`. */
  store?: Store;
  /** The hooks that it fires. Leave it out if that is not known. */
  hooks?: readonly HookName[];
  features?: readonly HostFeature[];
  services?: HostServices;
  /** Without this, every caller is an owner. */
  owners?: HostOwners;
  /** Becomes `ctx.host.gateway`. */
  gateway?: HostInfo["gateway"];
  clock?: Clock;
  timeZone?: string;
  /** By default, warnings and errors go to stderr. A failure comes with `Problem.stack`. */
  log?(level: LogLevel, plugin: string, message: string, stack?: string): void;
  /** Told of every failure of a plugin, after it is logged. */
  onProblem?(problem: Problem): void;
  /** Told when a plugin's queue is full and an event is dropped. */
  onDrop?(plugin: string): void;
  /**
   * For a host that loads plugins on first use: `reader` is about to read the installed ledgers.
   * Load them, hand over their waiting events, and resolve to those that did not load.
   */
  loadLedgers?(reader: string): Promise<MissingLedger[]>;
  /** Wraps each entry into a plugin's code, for a host that tracks who is running. */
  enter?<T>(plugin: string, work: () => T): T;
}

/** A host with its defaults filled in. */
export interface Facilities extends Required<Pick<Host, "clock" | "store" | "log">> {
  host: Host;
  /** Tells all plugins about a message that one of them sent. */
  announce(plugin: string, message: OutgoingMessage, sent: SentMessage): void;
}
