import { probeHermes, readBridgeStatus, withDerivedHooks } from "@hermes/host-hermes";
import type { PluginManifest } from "@hermes/plugin-sdk/host";

/** The hooks that a running Hermes last reported for this home. */
export function recordedHooks(home: string): string[] | undefined {
  return readBridgeStatus(home).find(({ hooks }) => Array.isArray(hooks))?.hooks ?? undefined;
}

/** The hooks of the Hermes that will start next, which may be newer than the one that last ran. */
export function installedHooks(home: string): string[] | undefined {
  return probeHermes()?.hooks ?? recordedHooks(home);
}

export function hooksOf({ observers, decisions }: PluginManifest): string[] {
  return [...new Set([...observers, ...decisions].map(({ hook }) => hook))];
}

/** What a plugin listens for and a Hermes with `known` hooks never fires. */
export function lackedHooks(
  manifest: PluginManifest,
  known: readonly string[] | undefined,
): string[] {
  const fired: readonly string[] | undefined = known && withDerivedHooks(known);
  return fired ? hooksOf(manifest).filter((hook) => !fired.includes(hook)) : [];
}
