import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { removeFolder } from "../../mocks/index.ts";

export function readIfPresent(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return "";
    throw error;
  }
}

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

  async remove(): Promise<void> {
    if (process.env.HERMES_TEST_KEEP) console.error(`Kept ${this.root}`);
    else await removeFolder(this.root);
  }
}
