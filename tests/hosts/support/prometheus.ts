import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { waitFor } from "../../mocks/index.ts";
import { start } from "./process.ts";

export const hasPrometheus = ["prometheus", "promtool"].every(
  (program) => spawnSync(program, ["--version"]).status === 0,
);

export interface Sample {
  metric: Record<string, string>;
  value: [number, string];
}

/** A Prometheus for one test, on loopback. It scrapes `targets` and runs `rules` every second. */
export async function startPrometheus(port: number, targets: number[], rules: string) {
  const folder = mkdtempSync(join(tmpdir(), "prometheus-"));
  const config = {
    global: { scrape_interval: "1s", evaluation_interval: "1s" },
    rule_files: [rules],
    scrape_configs: [
      {
        job_name: "hermes",
        static_configs: [{ targets: targets.map((target) => `127.0.0.1:${target}`) }],
      },
    ],
  };
  writeFileSync(join(folder, "prometheus.yml"), JSON.stringify(config));
  const { child, ended } = start(
    "prometheus",
    [
      "--config.file=prometheus.yml",
      "--storage.tsdb.path=data",
      `--web.listen-address=127.0.0.1:${port}`,
    ],
    { cwd: folder },
  );
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await ended;
    rmSync(folder, { recursive: true, force: true });
  });

  const get = (path: string): Promise<Response> => fetch(`http://127.0.0.1:${port}/${path}`);
  await waitFor(async () => {
    if (child.exitCode !== null) throw new Error(`Prometheus ended:\n${(await ended).output}`);
    return (await get("-/ready").catch(() => undefined))?.ok;
  }, "Prometheus");

  async function api(path: string) {
    const { status, data, error } = await (await get(`api/v1/${path}`)).json();
    if (status !== "success") throw new Error(`${decodeURIComponent(path)}: ${error}`);
    return data;
  }
  const query = async (expression: string): Promise<Sample[]> =>
    (await api(`query?query=${encodeURIComponent(expression)}`)).result;
  const value = async (expression: string): Promise<number> =>
    Number((await query(expression))[0]?.value[1]);
  return { api, query, value };
}
