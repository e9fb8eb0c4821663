import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const readIfPresent = (path: string): string =>
  existsSync(path) ? readFileSync(path, "utf8") : "";

/** A folder that stands in for the user's account, and the network guard's files. */
export class Scratch {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "hermes-")));
  readonly home = join(this.root, ".hermes");
  /** Built from nothing, so that no key or proxy of the developer's reaches Hermes. */
  readonly env: Record<string, string> = {
    PATH: `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`,
    HOME: this.root,
    TMPDIR: join(this.root, "tmp"),
    LANG: "C.UTF-8",
    TZ: "UTC",
    NO_COLOR: "1",
    PYTHONUNBUFFERED: "1",
    PYTHONPATH: fileURLToPath(new URL("./guard", import.meta.url)),
    HERMES_HOME: this.home,
    HERMES_TEST_SCRATCH: this.root,
    HERMES_DISABLE_LAZY_INSTALLS: "1",
    AWS_EC2_METADATA_DISABLED: "true",
  };

  constructor() {
    mkdirSync(this.home);
    mkdirSync(join(this.root, "tmp"));
    appendFileSync(join(this.root, "allowed-ports"), "");
  }

  /** Lets Hermes dial one more loopback port, from now on. */
  allowPort(port: number): void {
    appendFileSync(join(this.root, "allowed-ports"), `${port}\n`);
  }

  /** The connections and look-ups that the guard refused, each once. */
  refused(): string[] {
    return [...new Set(readIfPresent(join(this.root, "refused.log")).split("\n"))].filter(Boolean);
  }

  remove(): void {
    if (process.env.HERMES_TEST_KEEP) console.error(`Kept ${this.root}`);
    else rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
