import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { waitFor } from "../../mocks/index.ts";
import type { Hermes } from "./hermes.ts";
import { descendants, killSurvivors, run, succeeded } from "./process.ts";

const START_TIMEOUT_MS = 240_000;
const TOKEN = "dashboard-test-token";

/** Hermes' dashboard on a free loopback port, as a child of the test. */
export class Dashboard {
  url = "";
  output = "";
  #child?: ChildProcess;
  readonly #killNow = () => this.#child?.kill("SIGKILL");

  /** `serve` is the same server without the front end, which some builds do not ship. */
  async start({ build, env, scratch }: Hermes, command: "dashboard" | "serve"): Promise<void> {
    // Without --isolated, Hermes looks for another dashboard on the machine.
    const place = ["--host", "127.0.0.1", "--port", "0", "--isolated"];
    const child = spawn(build.bin, [command, ...place, "--no-open", "--skip-build"], {
      cwd: scratch.root,
      env: { ...env, HERMES_DASHBOARD_SESSION_TOKEN: TOKEN },
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.#child = child;
    process.once("exit", this.#killNow);
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        this.output += chunk;
      });
    }
    const port = () => {
      if (child.exitCode !== null) throw new Error(`The dashboard exited.\n${this.output}`);
      return /_READY port=(\d+)\s/.exec(this.output)?.[1];
    };
    await waitFor(port, () => `the dashboard to start.\n${this.output}`, START_TIMEOUT_MS);
    this.url = `http://127.0.0.1:${port()}`;
  }

  /** A request with the session's token, or with `token` in its place. An empty one sends none. */
  get(path: string, token = TOKEN): Promise<Response> {
    return fetch(this.url + path, { headers: token ? { "X-Hermes-Session-Token": token } : {} });
  }

  async stop(): Promise<void> {
    const child = this.#child;
    process.off("exit", this.#killNow);
    if (!child?.pid || child.exitCode !== null || child.signalCode) return;
    const below = descendants(child.pid);
    const exited = once(child, "exit");
    this.#killNow();
    await exited;
    killSurvivors(below);
  }
}

/** Calls overview's route with no web server around it. */
export async function askRoute({ build, env, home, scratch }: Hermes, path: string) {
  const script = join(import.meta.dirname, "page-route.py");
  const api = join(home.path, "plugins/overview/dashboard/api.py");
  const result = await run(build.python, [script, api, path], { env, cwd: scratch.root });
  return JSON.parse(succeeded(result, path).stdout);
}
