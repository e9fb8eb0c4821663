import { type PluginStatus, readBridgeStatus } from "@hermes/host-hermes";
import { systemErrorCode } from "@hermes/plugin-sdk/storage";

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemErrorCode(error) === "EPERM";
  }
}

/** What each running Hermes that has loaded the plugin says of it. */
export function statusInHermes(home: string, name: string): PluginStatus[] {
  return readBridgeStatus(home).flatMap(({ pid, plugins }) =>
    isAlive(pid) ? (plugins[name] ?? []) : [],
  );
}
