import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import type { Hermes } from "../hosts/support/index.ts";

const SCRIPT = fileURLToPath(new URL("driver.py", import.meta.url));

/** A process's resident memory in MB, now (`VmRSS`) or at its peak (`VmHWM`). */
export function memoryMb(pid: number, which: "VmRSS" | "VmHWM"): number {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return (Number(new RegExp(`${which}:\\s+(\\d+)`).exec(status)?.[1]) * 1024) / 1e6;
}

/** `driver.py`, running on a Hermes' own Python with the plugins of its home. */
export class Driver {
  readonly #child: ChildProcess;
  readonly #answers: AsyncIterator<string>;

  constructor(hermes: Hermes) {
    this.#child = spawn(hermes.build.python, [SCRIPT], {
      env: hermes.env,
      cwd: hermes.scratch.root,
      stdio: ["pipe", "pipe", "inherit"],
    });
    this.#answers = createInterface(this.#child.stdout)[Symbol.asyncIterator]();
  }

  static async use<T>(hermes: Hermes, work: (driver: Driver) => Promise<T>): Promise<T> {
    const driver = new Driver(hermes);
    const exited = once(driver.#child, "exit");
    try {
      await driver.#answer();
      return await work(driver);
    } finally {
      driver.#child.stdin.end();
      await exited;
    }
  }

  get pid(): number {
    return this.#child.pid;
  }

  nodePids(): number[] {
    const table = execFileSync("ps", ["-A", "-o", "pid=,ppid=,args="], { encoding: "utf8" });
    const rows = table.split("\n").map((line) => line.trim().split(/\s+/));
    return rows
      .filter(
        ([, parent, ...args]) =>
          Number(parent) === this.pid && args.join(" ").includes("runtime.js"),
      )
      .map(([pid]) => Number(pid));
  }

  do(action: string, details: object = {}) {
    this.#child.stdin.write(`${JSON.stringify({ action, ...details })}\n`);
    return this.#answer();
  }

  /** Seconds for a report, which must have counted `rows` rows, so that an error cannot pass as speed. */
  async report(
    action: "command" | "baseline_report",
    details: object,
    rows: number,
  ): Promise<number> {
    const { seconds, reply } = await this.do(action, details);
    if (!new RegExp(`total +${rows} `).test(reply))
      throw new Error(`Expected ${rows} rows in:\n${reply}`);
    return seconds;
  }

  async #answer() {
    const { value, done } = await this.#answers.next();
    if (done) throw new Error("driver.py ended; its error is above");
    return JSON.parse(value);
  }
}
