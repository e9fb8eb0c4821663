import { join } from "node:path";
import { isRecord } from "@hermes/plugin-sdk";
import { readUpTo } from "@hermes/plugin-sdk/storage";
import type { FeatureOff } from "./features-off.ts";
import type { PlatformAccess } from "./runtime/owners.ts";

const STATUS_VERSION = 1;
const LARGEST_STATUS_BYTES = 1024 * 1024;
const ROLES = ["gateway", "cli"] as const;

export interface PluginStatus {
  /** That of the bridge which runs it. The first bridge wrote none. */
  protocol?: number;
  /** Epoch seconds by hook. Unlike the counts, this carries over from earlier processes. */
  last_fired: Record<string, number>;
  errors: number;
  last_error: { at: number; where: string; message: string } | null;
  /** Events that were never sent to the plugin. */
  dropped: number;
  /** Events that Node had been sent but had not confirmed when it died. */
  unconfirmed: number;
  /** Why the plugin is not running: it failed to load, or kept taking Node down. */
  set_aside: string | null;
}

/** What the bridge in one Hermes process last recorded. `status.py` writes it. */
export interface BridgeStatus {
  version: number;
  role: (typeof ROLES)[number];
  /** The Hermes process, which may have ended since. */
  pid: number;
  updated_at: number;
  hermes_version: string | null;
  /** The hooks that this Hermes has itself; see `withDerivedHooks`. */
  hooks: string[] | null;
  node: {
    pid: number | null;
    starts: number;
    /** Why Node is unavailable now. */
    trouble: string | null;
    last_failure: { at: number; message: string } | null;
  };
  /** The latest step of the wall clock against the monotonic one, if over a minute. */
  clock_jump?: { seconds: number } | null;
  /** What the probe of Hermes' private members found. */
  features_off?: FeatureOff[];
  /** Who may use each platform of a gateway; see `ownersByPlatform`. */
  access?: PlatformAccess[] | null;
  plugins: Record<string, PluginStatus>;
}

function readStatusFile(home: string, name: string): BridgeStatus[] {
  try {
    const file = join(home, "node-plugins", "status", `${name}.json`);
    const status = JSON.parse(readUpTo(file, LARGEST_STATUS_BYTES)?.toString() ?? "{}");
    return status.version === STATUS_VERSION && isRecord(status.plugins) ? [status] : [];
  } catch {
    return [];
  }
}

const newestFirst = (a: BridgeStatus, b: BridgeStatus): number => b.updated_at - a.updated_at;

/** The records of the latest gateway and of the latest other Hermes process, newest first. */
export function readBridgeStatus(home: string): BridgeStatus[] {
  return ROLES.flatMap((role): BridgeStatus[] => {
    // Plugins of two releases have a bridge and a file each.
    const [first, second] = [role, `${role}-2`].flatMap((name) => readStatusFile(home, name));
    if (!first || !second) return first ? [first] : [];
    return first.pid === second.pid
      ? [{ ...second, plugins: { ...first.plugins, ...second.plugins } }]
      : [first, second].sort(newestFirst).slice(0, 1);
  }).sort(newestFirst);
}
