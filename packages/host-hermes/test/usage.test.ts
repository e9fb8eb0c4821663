import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { openHermesUsage } from "../src/index.ts";

function homeWith(files: Record<string, unknown>): string {
  const home = mkdtempSync(join(tmpdir(), "hermes usage #"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  for (const folder of ["cache", "cron"]) mkdirSync(join(home, folder));
  for (const [name, value] of Object.entries(files))
    writeFileSync(join(home, name), JSON.stringify(value));
  return home;
}

function writeBooks(home: string, sql: string): void {
  const script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])";
  execFileSync("python3", ["-c", script, join(home, "state.db"), sql]);
}

it("reads each of Hermes' price caches, and leaves out what has no price", () => {
  const pricing = (prompt: string) => ({ pricing: { prompt, completion: "0.5" } });
  const home = homeWith({
    "models_dev_cache.json": {
      opencode: { models: { A: { cost: { input: 1, output: 2 } }, b: {} } },
    },
    "cache/openrouter_model_metadata.json": { c: pricing("0.25"), auto: pricing("-1") },
    "cache/endpoint_model_metadata.json": {
      "https://inference-api.nousresearch.com/v1": { models: { d: pricing("0") } },
    },
  });
  const price = openHermesUsage(home).catalogue?.();
  const asked = [
    ["opencode-zen", "a"],
    ["opencode-zen", "b"],
    ["openrouter", "c"],
    ["openrouter", "auto"],
    ["nous", "d"],
  ] as const;
  expect(asked.map(([provider, model]) => price?.(provider, model)?.input)).toEqual([
    1,
    undefined,
    250_000,
    undefined,
    0,
  ]);
});

it("reads a state.db without the per-model table, and gives a subagent to its job", async () => {
  const home = homeWith({ "cron/jobs.json": { jobs: [{ id: "a_1", name: "Digest" }] } });
  const sql = `CREATE TABLE sessions (id, source, parent_session_id, started_at, input_tokens);
    INSERT INTO sessions VALUES ('cron_a_1_20260101_080000', 'cron', NULL, 5, 0),
      ('child', 'subagent', 'cron_a_1_20260101_080000', 6, 70);`;
  writeBooks(home, sql);
  expect(await openHermesUsage(home).history?.()).toMatchObject([
    {
      session_id: "child",
      root_session_id: "cron_a_1_20260101_080000",
      input_tokens: 70,
      starter: { job_id: "a_1", job_name: "Digest" },
    },
  ]);
});

it("gives a side call its session's provider only where it went the same way", async () => {
  const home = homeWith({});
  writeBooks(
    home,
    `CREATE TABLE sessions (id, model, billing_provider, billing_base_url);
    INSERT INTO sessions VALUES ('s', 'big', 'ollama', 'http://box:11434/v1');
    CREATE TABLE session_model_usage
      (session_id, model, billing_provider, billing_base_url, task DEFAULT 'vision', input_tokens DEFAULT 1);
    INSERT INTO session_model_usage (session_id, model, billing_provider, billing_base_url) VALUES
      ('s', 'small', 'auto', 'http://box:11434/v1/'), ('s', 'big', '', ''),
      ('s', 'big', 'auto', 'https://router.example/v1'), ('s', 'small', '', ''),
      ('s', 'big', 'vllm', 'http://box:11434/v1'), ('pruned', 'big', 'auto', '');`,
  );
  const providers = (await openHermesUsage(home).history?.())?.map(({ provider }) => provider);
  expect(providers).toEqual(["ollama", "ollama", "auto", "", "vllm", "auto"]);
});

it("has no history without a state.db, and names a damaged one", async () => {
  expect(await openHermesUsage(homeWith({})).history?.()).toBeUndefined();
  const damaged = openHermesUsage(homeWith({ "state.db": "no database".repeat(20) }));
  await expect(damaged.history?.()).rejects.toThrow(/state\.db: file is not a database/);
});
