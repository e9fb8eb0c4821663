import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { generatePluginFolder, readBridgeStatus } from "@hermes/host-hermes";
import { describePlugin, HOOKS } from "@hermes/plugin-sdk/host";
import * as z from "@hermes/plugin-sdk/zod";
import { removeFolder } from "../../../../tests/mocks/files.ts";

const BUILT_SDK = new URL("../../../plugin-sdk/dist/index.js", import.meta.url).href;
const BUILT_ZOD = new URL("node/zod.js", BUILT_SDK).href;
const SCRIPT = fileURLToPath(new URL("fake_hermes.py", import.meta.url));
const PYTHON = execFileSync("python3", ["-c", "import sys; print(sys.executable)"], {
  encoding: "utf8",
}).trim();

export interface FakeHermesOptions {
  /** Default: every hook. */
  hooks?: string[];
  /** The parsed config.yaml. */
  config?: object;
  /** False for a terminal run. */
  gateway?: boolean;
  /** Whether `pre_gateway_dispatch` callbacks are awaited. */
  awaits?: boolean;
  /** Whether the skill tools work on the home's folder. If not, they only record their calls. */
  skills?: boolean;
  /** Whether the gateway serves several profiles. */
  multiplex?: boolean;
  /** Whether each new thread inherits the interrupt of a stopped turn that had its id. */
  staleInterrupts?: boolean;
  /** Whether Hermes' packages lie under `hermes_agent`. */
  moved?: boolean;
  /** Private members of the gateway that this Hermes has lost. */
  without?: string[];
  /** Telegram's `extra` settings. By default user 7 is the admin. */
  telegram?: object;
  /** The users who were let in with a pairing code. */
  paired?: string[];
  /** What others than user 7 may run. Default: everything. */
  userCommands?: string[];
  /** What the model says. */
  answer?: string;
  env?: Record<string, string>;
}

/** The real bridge and the real Node runtime under python3, with a stand-in for Hermes. */
export class FakeHermes {
  readonly home = mkdtempSync(join(tmpdir(), "bridge-"));
  process: ChildProcess;
  #answers: AsyncIterator<string>;

  /** Generates the folder for a built plugin module. */
  async addModule(entry: string, plugin = undefined): Promise<void> {
    const manifest = describePlugin(plugin ?? (await import(entry)).default);
    const folder = join(this.home, "plugins", manifest.name);
    const files = generatePluginFolder({
      manifest,
      packageName: manifest.name,
      version: "1.0.0",
      entry: relative(folder, entry),
    });
    for (const [path, text] of files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
  }

  /** Adds a plugin from the source of its definition. It can call `record(value)`; see `records`. */
  async add(name: string, parts: string): Promise<void> {
    const entry = join(this.home, `${name}.mjs`);
    const source = `import * as fs from "node:fs";
      ${parts.includes("z.") ? `import * as z from "${BUILT_ZOD}";` : ""}
      const record = (value) => fs.appendFileSync(${JSON.stringify(join(this.home, "records"))}, JSON.stringify(value) + "\\n");`;
    const definition = `{ name: "${name}", description: "A test plugin", ${parts} }`;
    writeFileSync(
      entry,
      `${source}\nimport { definePlugin } from "${BUILT_SDK}";\nexport default definePlugin(${definition});`,
    );
    const { definePlugin } = await import("@hermes/plugin-sdk");
    await this.addModule(entry, definePlugin(new Function("z", `return ${definition}`)(z)));
  }

  start({ env, ...options }: FakeHermesOptions = {}): this {
    const given = JSON.stringify({ home: this.home, hooks: Object.keys(HOOKS), ...options });
    this.process = spawn(PYTHON, ["-B", SCRIPT, given], {
      env: { PATH: dirname(process.execPath), ...env },
      stdio: ["pipe", "pipe", process.env.BRIDGE_TEST_LOG ? "inherit" : "ignore"],
    });
    this.#answers = createInterface(this.process.stdout)[Symbol.asyncIterator]();
    return this;
  }

  async do(action: string, details: object = {}) {
    this.process.stdin.write(`${JSON.stringify({ action, ...details })}\n`);
    const { value: line, done } = await this.#answers.next();
    const { value, error } = done ? ({} as never) : JSON.parse(line);
    if (error) throw new Error(`Hermes saw an exception: ${error}`);
    return value;
  }

  /** Calls a hook's callbacks, with `session` as the session variables. Returns their verdicts. */
  fire(hook: string, kwargs: object = {}, more: { session?: object; times?: number } = {}) {
    return this.do("fire", { hook, kwargs, ...more });
  }

  /** Dispatches a chat message on the event loop, then runs it if it is a command. */
  message(text: string, source: object = {}) {
    return this.do("message", {
      text,
      source: { chat_id: "7", chat_type: "dm", user_id: "7", ...source },
    });
  }

  /** Runs a command as the terminal does. */
  command(name: string, args = ""): Promise<string | null> {
    return this.do("command", { name, args });
  }

  records() {
    const file = join(this.home, "records");
    return existsSync(file)
      ? readFileSync(file, "utf8")
          .split("\n")
          .filter(Boolean)
          .map((line) => JSON.parse(line))
      : [];
  }

  status() {
    return readBridgeStatus(this.home)[0];
  }

  async stop(): Promise<void> {
    if (this.process?.exitCode !== null || this.process.signalCode) return;
    this.process.stdin.end();
    // A bridge that blocks must fail its test, not hang the run.
    const patience = setTimeout(() => this.process.kill("SIGKILL"), 30_000);
    await once(this.process, "exit");
    clearTimeout(patience);
  }

  async close(): Promise<void> {
    await this.stop();
    // Node outlives Hermes for as long as it takes to write what it holds.
    const node = this.status()?.node.pid;
    for (let tries = 0; node && tries < 400 && isRunning(node); tries++) await sleep(50);
    await removeFolder(this.home);
  }
}

export function isRunning(pid: number): boolean {
  try {
    // Much cheaper than starting `ps`.
    if (process.platform === "linux")
      return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "latin1"));
    return !/^Z/.test(execFileSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }));
  } catch {
    return false;
  }
}
