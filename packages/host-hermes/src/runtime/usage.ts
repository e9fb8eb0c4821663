import type { HostUsage } from "@hermes/plugin-sdk";
import { hermesUsage } from "../usage/index.ts";

/** The `usage` service in a generated folder, where this code is a file in `node/`. */
export function bridgedUsage(home: string): HostUsage {
  return hermesUsage(home, {
    script: new URL("../bridge/usage_history.py", import.meta.url),
    python: () => process.env.HERMES_PLUGINS_PYTHON || "python3",
  });
}
