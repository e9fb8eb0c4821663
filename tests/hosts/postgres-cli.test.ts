import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { type CliHome, useFolders } from "../cli/support.ts";
import { emptyStore, hasPostgres, usePostgres } from "./support/postgres.ts";
import { repository, succeeded } from "./support/process.ts";

const recording = join(repository, "tests/fixtures/hermes-0.22/ledgers.jsonl");
const DATA = "plugin-data/usage-ledger";
const row = (ts: number, user_name = "Ada") =>
  `${JSON.stringify({ ts, model: "gpt-4o", has_usage: true, output_tokens: 5, user_name })}\n`;
const state = (text: string) => JSON.stringify({ version: 1, data: text });

describe.skipIf(!hasPostgres)("the command line on PostgreSQL", () => {
  const server = usePostgres();
  const folder = useFolders();
  const cli = (home: CliHome, url: string, ...args: string[]) =>
    home.cli([...args, "--plugin", "usage-ledger"], { env: { HERMES_PLUGINS_STORE: url } });
  const copy = async (home: CliHome, url: string, way: string) =>
    succeeded(await cli(home, url, "store", "copy", way), `store copy ${way}`).stdout;

  it("copies twin rows, odd names and state both ways, and overwrites nothing", async () => {
    const { url, schema } = emptyStore(server);
    const rows = `${row(100)}${row(100)}not JSON\n${row(9000, "a\0\ud83d")}`;
    const first = folder({ [`${DATA}/usage.jsonl`]: rows, [`${DATA}/caps.json`]: state("first") });
    const second = folder({ [`${DATA}/caps.json`]: state("second") });
    const before = first.snapshot();
    expect(await copy(first, url, "in")).toMatch(/3 rows.*1 unreadable line.*copied caps/s);
    expect(await copy(first, url, "in")).toContain("copied 0 rows, 3 already there");
    expect(await copy(first, url, "out")).toContain("copied 0 rows, 3 already there");
    expect(first.snapshot()).toMatchObject(before);
    expect(await copy(second, url, "out")).toMatch(/copied 3 rows.*caps\.json, which differs/s);
    expect(await copy(second, url, "in")).toMatch(/copied 0 rows.*which differs/s);
    expect(second.read(`${DATA}/caps.json`)).toBe(state("second"));
    expect(
      await server.sql(`select body from ${schema}.plugin_documents where name = 'caps'`),
    ).toEqual([state("first")]);
  });

  it("replays into the database, where the README's query finds what /spend shows", async () => {
    const home = folder();
    succeeded(await cli(home, server.url, "replay", recording), "replay");
    const { stdout } = await cli(folder(), server.url, "run", "/spend all", "--json");
    const readme = readFileSync(join(repository, "packages/store-postgres/README.md"), "utf8");
    const query = /```sql\n(.*?);/s.exec(readme)[1].replace("30 days", "100 years");
    const [output] = await server.sql(`select sum(output_tokens) from (${query}) as days`);
    expect(Number(output)).toBeGreaterThan(0);
    expect(JSON.parse(stdout).total.output).toBe(Number(output));
    expect(home.read(`${DATA}/usage.jsonl`)).toBe("");
  });

  it("names a wrong URL's fault, and never its password", async () => {
    const wrong = server.url.replace(server.password, "hunter2");
    for (const [url, words, fault] of [
      [wrong, ["run", "/spend"], "correct the user and password"],
      [wrong.replace("hunter2", "a/hunter2"), ["run", "/spend"], "percent-encoded"],
      [server.url, ["store", "copy", wrong], "store copy in"],
    ] as const) {
      const { code, output } = await cli(folder(), url, ...words);
      expect(code).toBeGreaterThan(0);
      expect(output).toContain(fault);
      expect(output).not.toContain("hunter2");
    }
  });
});
