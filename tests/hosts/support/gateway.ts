import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { waitFor } from "../../mocks/index.ts";
import type { Hermes } from "./hermes.ts";
import { descendants, killSurvivors, type ProcessInfo } from "./process.ts";

const START_TIMEOUT_MS = 180_000;
const STOP_TIMEOUT_MS = 30_000;

/** `hermes gateway run`, as a child of the test. */
export class Gateway {
  readonly #hermes: Hermes;
  #child?: ChildProcess;
  #formerChildren: ProcessInfo[] = [];
  readonly #killNow = () => this.#child?.kill("SIGKILL");

  constructor(hermes: Hermes) {
    this.#hermes = hermes;
  }

  get running(): boolean {
    return this.#child?.exitCode === null && this.#child.signalCode === null;
  }

  get pid(): number | undefined {
    return this.running ? this.#child?.pid : undefined;
  }

  /** Resolves once the gateway polls Telegram and takes messages. `env` lasts for this run. */
  async start(env: Record<string, string> = {}): Promise<void> {
    if (this.running) throw new Error("The gateway is already running.");
    const { build, home, scratch, telegram } = this.#hermes;
    const firstCall = telegram.calls.length;
    const logged = home.read("logs/gateway.log").length;
    const output = openSync(join(home.path, "gateway-output.log"), "a");
    const child = spawn(build.bin, ["gateway", "run"], {
      cwd: scratch.root,
      env: { ...this.#hermes.env, ...env },
      stdio: ["ignore", output, output],
    });
    closeSync(output);
    this.#child = child;
    process.once("exit", this.#killNow);
    child.once("exit", () => process.off("exit", this.#killNow));
    const ready = () => {
      if (!this.running) throw new Error(`The gateway exited while starting.\n${this.logs()}`);
      const polled = telegram.calls.slice(firstCall).some(({ method }) => method === "getUpdates");
      // Until this line, Hermes queues messages behind its restoring of sessions.
      return polled && home.read("logs/gateway.log").includes("Press Ctrl+C to stop", logged);
    };
    await waitFor(ready, () => `the gateway to start.\n${this.logs()}`, START_TIMEOUT_MS);
  }

  /** Stops it with SIGTERM, as a service manager would. */
  stop(): Promise<void> {
    return this.#end("SIGTERM");
  }

  /** Ends the gateway alone with SIGKILL. Its children have to notice by themselves. */
  kill(): Promise<void> {
    return this.#end("SIGKILL");
  }

  async restart(env: Record<string, string> = {}): Promise<void> {
    await this.stop();
    await this.start(env);
  }

  /** The Node processes below the gateway. */
  nodeProcesses(): ProcessInfo[] {
    const below = this.pid ? descendants(this.pid) : [];
    return below.filter(({ command }) => /^(\S*\/)?node( |$)/.test(command));
  }

  /** The ends of the gateway's output and of Hermes' logs. */
  logs(lines = 20): string {
    const { home } = this.#hermes;
    const tail = (file: string) => home.read(file).trimEnd().split("\n").slice(-lines).join("\n");
    return ["gateway-output.log", "logs/agent.log", "logs/gateway.log"]
      .map((file) => `===== ${file}\n${tail(file)}`)
      .join("\n");
  }

  /** Kills the gateway and whatever it has left behind. */
  async dispose(): Promise<void> {
    await this.kill();
    killSurvivors(this.#formerChildren);
  }

  async #end(signal: NodeJS.Signals): Promise<void> {
    const child = this.#child;
    if (!child?.pid || !this.running) return;
    this.#formerChildren.push(...descendants(child.pid));
    const exited = once(child, "exit");
    const timer = setTimeout(this.#killNow, STOP_TIMEOUT_MS);
    child.kill(signal);
    await exited;
    clearTimeout(timer);
  }
}
