import type {
  DecidingHook,
  ErrorCode,
  HookName,
  HostFeature,
  LogLevel,
  Origin,
  OutputFormat,
} from "@hermes/plugin-sdk";
import type { FeatureOff } from "../features-off.ts";

// The pipe carries one JSON frame a line. `node_session.py` is the other end.

/** How to load one plugin. Secrets come this way, never through the environment. */
export interface PluginSource {
  name: string;
  entry: string;
  settings: Record<string, unknown>;
  secrets: Record<string, string>;
  /** It watches `gateway_platform_event`, so it must be loaded before any plugin sends. */
  listens: boolean;
  timeZone?: string | null;
  /** The home's `HERMES_PLUGINS_STORE`, which holds a password. */
  store?: string | null;
  /** What the bridge goes by: setting names, and for each hook the fields that it picks. */
  declared?: { replaces: string[]; keys: string[] } & Record<
    "observers" | "decisions",
    Record<string, string[]>
  >;
}

export interface Review {
  t: "review";
  /** By plugin and notice key; null where there is none. */
  problems: Record<string, Record<string, string | null>>;
  /** The keys of config.yaml, without values. */
  outline: unknown;
}

export interface Hello {
  t: "hello";
  home: string;
  hooks: string[] | null;
  features: HostFeature[];
  plugins: PluginSource[];
}

interface Circumstances {
  plugin: string;
  at: number;
  monotonic: number;
  origin: Origin;
  /** Names the Python context in which to run the plugin's requests. */
  scope: number | null;
}

export interface PipeEvent extends Circumstances {
  hook: HookName;
  payload: Record<string, unknown>;
  /** The plugin does not watch this hook; stops are derived from it. */
  stopSignal?: boolean;
}

export type PipeCall = Circumstances & { t: "call"; id: number } & (
    | {
        method: "decide";
        hook: DecidingHook;
        payload: Record<string, unknown>;
        blocksSending: boolean;
      }
    | { method: "command"; line: string; format: OutputFormat; dropped: number }
    | { method: "tool"; name: string; args: unknown }
    | { method: "work" }
  );

export interface Result {
  t: "result";
  id: number;
  value?: unknown;
  error?: { code: ErrorCode; message: string };
}

export type FromHermes =
  | Hello
  /** Always answered with an `ack`, so an empty list is a ping. */
  | { t: "events"; events: PipeEvent[] }
  | PipeCall
  | { t: "counted"; id: number; counted: boolean }
  | { t: "cancel"; id: number }
  | { t: "start"; plugin?: string }
  | Review
  | { t: "features_off"; off: FeatureOff[] }
  | Result;

export type ToHermes =
  | { t: "ack" }
  /** The plugin has handled its share of the oldest `events` frame that it had not yet. */
  | { t: "done"; plugin: string }
  | Result
  | { t: "ready"; id: number }
  | { t: "request"; id: number; plugin: string; scope: unknown; method: string; params: object }
  | { t: "problem"; plugin: string; where: string; message: string; fatal?: boolean }
  | { t: "dropped"; plugin: string }
  | { t: "log"; plugin: string; level: LogLevel; message: string };
