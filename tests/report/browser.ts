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
  // The pages are files, so the browser has no name to look up, not even for its own services.
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
  ];
  return chromium.launch({ executablePath: chromiumPath, args });
}
