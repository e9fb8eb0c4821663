import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";

/** `CHROMIUM_BIN`, else the first Chromium on `PATH`. */
export const chromiumPath: string | undefined =
  process.env.CHROMIUM_BIN ??
  ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) =>
      (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name)),
    )
    .find((path) => existsSync(path));

export function launch(): Promise<Browser> {
  // Pages are files or on loopback, so the browser has no name to look up, not even for itself.
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ];
  return chromium.launch({ executablePath: chromiumPath, args });
}
