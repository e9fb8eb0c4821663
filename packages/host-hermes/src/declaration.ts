import type { HookName } from "@hermes/plugin-sdk";
import type { HookManifest, PluginManifest } from "@hermes/plugin-sdk/host";

/** Bridges that speak the same version share one Node process. */
export const PROTOCOL_VERSION = 2;
export const DECLARATION_FILE = "bridge.json";
export const GENERATOR = "hermes-plugins";

/** The `bridge.json` of a generated folder. The Python side reads it in `declaration.py`. */
export interface GeneratedPlugin {
  generator: typeof GENERATOR;
  protocol: number;
  /** The version of the Node runtime in this folder. The newest among a home's plugins serves. */
  runtimeVersion: string;
  packageName: string;
  version: string;
  /** The plugin's module, relative to the folder. */
  entry: string;
  manifest: PluginManifest;
  /** Watched in place of `agent_loop_stopped` on a Hermes that lacks it. */
  stopSignals: HookManifest[];
}

const STOP_SIGNALS: HookManifest[] = [
  { hook: "pre_gateway_dispatch", fields: [{ path: "event.command", kind: "label" }] },
  { hook: "pre_llm_call", fields: [{ path: "turn_id", kind: "label" }] },
  {
    hook: "on_session_end",
    fields: [
      { path: "turn_id", kind: "label" },
      { path: "platform", kind: "label" },
      { path: "interrupted", kind: "boolean" },
    ],
  },
];

export function stopSignalsFor({ observers }: PluginManifest): HookManifest[] {
  return observers.some(({ hook }) => hook === "agent_loop_stopped") ? STOP_SIGNALS : [];
}

/** The hooks that plugins can count on, given those that a Hermes has itself. */
export function withDerivedHooks(hooks: readonly string[]): HookName[] {
  const derivable = STOP_SIGNALS.every(({ hook }) => hooks.includes(hook));
  // Hermes does not list its middleware, which every build that we support has.
  const derived = ["llm_execution", ...(derivable ? ["agent_loop_stopped"] : [])];
  return [...new Set([...hooks, ...derived])] as HookName[];
}
