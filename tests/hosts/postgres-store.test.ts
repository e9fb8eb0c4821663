import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inspect } from "node:util";
import type { StoredRows } from "@hermes/plugin-sdk/storage";
import { type PostgresOptions, postgresStore } from "@hermes/store-postgres";
import { describe, expect, it, onTestFinished } from "vitest";
import { storeContract } from "../../packages/plugin-sdk/test/store-contract.ts";
import { waitFor } from "../mocks/wait.ts";
import { emptyStore, hasPostgres, Link, usePostgres } from "./support/postgres.ts";

const DAY = 86_400;
const line = (n: number, ts = 1000 + n) => `${JSON.stringify({ ts, n })}\n`;

function open(url: string, options?: PostgresOptions) {
  const store = postgresStore(url, options);
  onTestFinished(() => store.close());
  return store;
}

function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), "spool-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

async function rowsIn(rows: StoredRows) {
  const seen = [];
  await rows.read([{}], (row) => seen.push(row));
  return seen;
}

const numbersIn = async (rows: StoredRows) => (await rowsIn(rows)).map(({ n }) => n);

describe.skipIf(!hasPostgres)("the store on a real PostgreSQL", () => {
  const server = usePostgres();
  const stored = (schema: string) =>
    server.sql(`select data->>'n' from ${schema}.plugin_rows order by id`);

  storeContract(async () => {
    const { url } = emptyStore(server);
    return () => open(url);
  });

  it("creates its schema once when eight instances start together", async () => {
    const { url, schema } = emptyStore(server);
    await Promise.all(Array.from({ length: 8 }, () => open(url).check()));
    expect(await server.sql(`table ${schema}.plugin_schema_version`)).toEqual(["1"]);
  });

  it("leaves the schema of a newer release as it is", async () => {
    const { url, schema } = emptyStore(server);
    await open(url).check();
    await server.sql(`update ${schema}.plugin_schema_version set version = 2`);
    const { error } = await open(url)
      .forPlugin("a")
      .rows("r")
      .append([line(0)]);
    expect(error?.message).toMatch(/newer release.*update this instance/);
    expect(await stored(schema)).toEqual([]);
  });

  it("needs no more than a schema of its own, and says so where it has none", async () => {
    await server.sql("create user app password 'app'; create schema granted authorization app");
    const url = server.url.replace(/hermes:\w+/, "app:app");
    await open(url, { schema: "granted" }).check();
    await expect(open(url).check()).rejects.toThrow("let the URL's user create the schema");
  });

  it("gives rows their instance, and keeps every row open to SQL", async () => {
    const { url, schema } = emptyStore(server);
    const name = "a\0b\ud83d 😀 \\u0000 '; --";
    const rows = open(`${url}&instance=web-1`).forPlugin("a").rows("r");
    await rows.append([`${JSON.stringify({ ts: 86_400.5, name })}\n`]);
    const kept = "a\ufffdb\ufffd 😀 \\u0000 '; --";
    expect(await rowsIn(rows)).toEqual([{ ts: 86_400.5, name: kept, instance: "web-1" }]);
    expect(
      await server.sql(
        `select at at time zone 'UTC', plugin, ledger, instance, data->>'name' from ${schema}.plugin_rows`,
      ),
    ).toEqual([`1970-01-02 00:00:00.5|a|r|web-1|${kept}`]);
  });

  it("reads a window through its index", async () => {
    const { url, schema } = emptyStore(server);
    const writer = open(url);
    const lines = Array.from({ length: 20_000 }, (_, n) => line(n));
    await writer.forPlugin("a").rows("r").append(lines);
    await writer.close();
    await server.sql(`analyze ${schema}.plugin_rows`);
    const reader = open(url);
    let shown = 0;
    await reader
      .forPlugin("a")
      .rows("r")
      .read([{ from: 20_900 }], () => shown++);
    await reader.close();
    const fetched = await waitFor(async () => {
      const [count] = await server.sql(
        `select seq_tup_read + idx_tup_fetch from pg_stat_user_tables
         where relid = '${schema}.plugin_rows'::regclass and idx_tup_fetch >= 100`,
      );
      return count;
    }, "the server's statistics");
    expect(shown).toBe(100);
    expect(Number(fetched)).toBeLessThan(200);
  });

  it("expires old rows in every ledger, and only when it is told to", async () => {
    const { url } = emptyStore(server);
    const now = Math.floor(Date.now() / 1000);
    const [busy, quiet] = ["a", "b"].map((plugin) => open(url).forPlugin(plugin).rows("r"));
    const old = Array.from({ length: 10_001 }, () => line(0, now - 31 * DAY));
    await busy.append([...old, line(1, now - 29 * DAY)]);
    await quiet.append([line(2, now - 40 * DAY), line(3, now)]);
    await quiet.trim(0);
    expect(await numbersIn(quiet)).toEqual([2, 3]);
    const expiring = open(`${url}&keep_days=30`).forPlugin("a").rows("r");
    await expiring.trim(0);
    await expiring.trim(0);
    expect([await numbersIn(busy), await numbersIn(quiet)]).toEqual([[1], [3]]);
    expect(await quiet.read([], () => undefined)).toMatchObject({ droppedUntil: now - 40 * DAY });
  });

  it("frees a lease when its holder's connection ends", async () => {
    const { url } = emptyStore(server);
    const link = await Link.to(server);
    const lease = await open(link.through(url)).forPlugin("a").lease("x");
    const other = open(url).forPlugin("a");
    expect(await other.lease("x")).toBeUndefined();
    link.cut();
    await (await waitFor(() => other.lease("x"), "the lease")).release();
    await lease.release();
  });

  it("spools rows on disk, from where two later processes send them once and in order", async () => {
    const { url, schema } = emptyStore(server);
    const [link, dataDir] = [await Link.to(server), scratch()];
    const first = open(link.through(url), { instance: "first" });
    await first.check();
    const rows = first.forPlugin("a", dataDir).rows("r");
    link.state = "losing answers";
    for (const n of [0, 1, 2]) {
      const spooledBecause = expect.stringContaining("is away");
      expect(await rows.append([line(n)])).toEqual({ stored: 1, spooledBecause });
    }
    await first.close();
    expect([link.lostAnswers, await stored(schema)]).toEqual([1, ["0"]]);
    const later = [open(url), open(url)].map((store) => store.forPlugin("a", dataDir).rows("r"));
    const expected = [0, 1, 2].map((n) => ({ ts: 1000 + n, n, instance: "first" }));
    expect(await Promise.all(later.map(rowsIn))).toEqual([expected, expected]);
    expect(readdirSync(join(dataDir, "spool"))).toEqual([]);
  });

  it("sends its spool by itself when the server is back, past a damaged file", async () => {
    const { url, schema } = emptyStore(server);
    await open(url).check();
    const [link, dataDir] = [await Link.to(server), scratch()];
    link.cut();
    const rows = open(link.through(url)).forPlugin("a", dataDir).rows("r");
    await rows.append([line(0)]);
    writeFileSync(join(dataDir, "spool", "1-a.json"), "{");
    link.state = "open";
    await waitFor(async () => (await stored(schema)).length > 0, "the spooled row");
    const { damaged } = await rows.read([], () => undefined);
    expect(damaged).toEqual([join(dataDir, "spool", "1-a.json.damaged")]);
  });

  it("stores rows once that are offered again after an answer was lost", async () => {
    const { url, schema } = emptyStore(server);
    const link = await Link.to(server);
    const store = open(link.through(url));
    await store.check();
    const rows = store.forPlugin("a").rows("r");
    link.state = "losing answers";
    expect(await rows.append([line(0), line(0)])).toMatchObject({ stored: 0 });
    expect(await stored(schema)).toEqual(["0", "0"]);
    link.state = "open";
    await waitFor(
      async () => (await rows.append([line(0), line(0), line(1)])).stored,
      "the server to be back",
    );
    await rows.append([line(0)]);
    expect(await stored(schema)).toEqual(["0", "0", "1", "0"]);
  });

  it("waits for a silent server once, and from then on fails without asking it", async () => {
    const link = await Link.to(server);
    const plugin = open(link.through(emptyStore(server).url)).forPlugin("a");
    await plugin.document("x").update(async () => "1");
    link.state = "silent";
    const reads = Array.from({ length: 20 }, () => plugin.document("x").read());
    const outcomes = await Promise.allSettled(reads);
    expect(outcomes.map(({ reason }) => reason.code)).toEqual(reads.map(() => "unavailable"));
    const nextTurn = new Promise((resolve) => setImmediate(resolve, "it waited"));
    await expect(Promise.race([plugin.lease("x"), nextTurn])).rejects.toThrow("is away");
    link.cut();
    link.state = "open";
    const read = () => plugin.document("x").read();
    expect(await waitFor(() => read().catch(() => undefined), "the server")).toBe("1");
  });

  it.each([
    ["a wrong password", (url) => url.replace(server.password, "hunter2"), "correct the user and"],
    ["a missing database", (url) => `${url}_typo`, "create the database"],
  ])("names %s, and not the password", async (_, spoil, advice) => {
    const store = open(spoil(server.url));
    const error = await store.check().catch((thrown) => thrown);
    expect(error.message).toContain(advice);
    const shown = inspect([error, store], { depth: null, showHidden: true });
    expect(shown).not.toMatch(new RegExp(`${server.password}|hunter2`));
  });
});
