// `npm run postgres`: a throwaway PostgreSQL server on loopback. The tests start theirs the same way.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import {
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { freePort } from "./free-port.ts";

const DEBIAN = "/usr/lib/postgresql";
const NOBODY = 65_534;

export const NO_POSTGRES =
  "PostgreSQL's server is not installed. Install it (apt install postgresql, brew install postgresql or micromamba install -c conda-forge postgresql), or set POSTGRES_BIN to the folder of its initdb.";

/** The folder of PostgreSQL's programs, if there is one. */
export function findPostgres(): string | undefined {
  const { POSTGRES_BIN, PATH = "" } = process.env;
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort().reverse() : [];
  const folders = POSTGRES_BIN
    ? [POSTGRES_BIN]
    : [...PATH.split(delimiter), ...versions.map((version) => join(DEBIAN, version, "bin"))];
  const initdb = folders.map((folder) => join(folder, "initdb")).find(existsSync);
  return initdb && dirname(realpathSync(initdb));
}

/** A server with a folder, a port and a password of its own. */
export class ScratchPostgres {
  password = randomBytes(12).toString("hex");
  port = 0;
  readonly #programs = findPostgres() ?? "";
  #folder = "";
  #server: ChildProcess | undefined;
  /** The server refuses to run as root. */
  readonly #user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};

  get url(): string {
    return `postgres://hermes:${this.password}@127.0.0.1:${this.port}/postgres`;
  }

  get pid(): number | undefined {
    return this.#server?.pid;
  }

  async create(): Promise<void> {
    if (!this.#programs) throw new Error(NO_POSTGRES);
    this.#folder = mkdtempSync(join(tmpdir(), "hermes-postgres-"));
    writeFileSync(join(this.#folder, "password"), this.password);
    for (const path of this.#user.uid ? [this.#folder, join(this.#folder, "password")] : []) {
      chownSync(path, NOBODY, NOBODY);
    }
    await this.#run("initdb", [
      ...["--pgdata=data", "--username=hermes", "--pwfile=password", "--auth=scram-sha-256"],
      ...["--encoding=UTF8", "--locale=C", "--no-sync"],
    ]);
    this.port = await freePort();
    await this.start();
  }

  /** Resolves once it takes connections. */
  start(): Promise<void> {
    const address = ["-h", "127.0.0.1", "-p", String(this.port), "-k", ""];
    const server = spawn(join(this.#programs, "postgres"), ["-D", "data", ...address], {
      ...this.#user,
      cwd: this.#folder,
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.#server = server;
    return new Promise((resolve, reject) => {
      let log = "";
      server.on("error", reject);
      server.on("exit", () => reject(new Error(`PostgreSQL did not start:\n${log}`)));
      server.stderr.on("data", (chunk) => {
        log = (log + chunk).slice(-10_000);
        if (log.includes("ready to accept connections")) resolve();
      });
    });
  }

  /** `crash` skips the checkpoint, so the next start recovers from the write-ahead log. */
  async stop({ crash = false } = {}): Promise<void> {
    if (!this.#server?.kill(crash ? "SIGQUIT" : "SIGINT")) return;
    await once(this.#server, "exit");
  }

  /** Runs statements with psql, and returns the lines that they print. */
  async sql(statements: string): Promise<string[]> {
    const options = ["--no-psqlrc", "--quiet", "--tuples-only", "--no-align"];
    const { stdout } = await this.#run("psql", [...options, "--command", statements, this.url]);
    return stdout.split("\n").filter(Boolean);
  }

  async remove(): Promise<void> {
    await this.stop({ crash: true });
    if (this.#folder) rmSync(this.#folder, { recursive: true, force: true });
  }

  #run(program: string, args: string[]): Promise<{ stdout: string }> {
    const options = { ...this.#user, cwd: this.#folder };
    return promisify(execFile)(join(this.#programs, program), args, options);
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const server = new ScratchPostgres();
  const interrupted = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  try {
    await server.create();
    console.log(`export HERMES_PLUGINS_STORE=${server.url}`);
    console.error("PostgreSQL is running. Ctrl+C stops it and deletes its data.");
    await interrupted;
  } catch (error) {
    console.error((error as Error).message);
    process.exitCode = 1;
  } finally {
    await server.remove();
  }
}
