import { PluginError } from "@hermes/plugin-sdk";
import type { Query } from "./connections.ts";
import type { Settings } from "./settings.ts";

const MIGRATION_MS = 60_000;

/** The tables' names, ready for a statement. */
export type Tables = Record<"rows" | "ledgers" | "documents" | "version", string>;

export function tablesIn(schema: string): Tables {
  const table = (name: string): string => `"${schema}".plugin_${name}`;
  return {
    rows: table("rows"),
    ledgers: table("ledgers"),
    documents: table("documents"),
    version: table("schema_version"),
  };
}

/** Each raises the version by one. A released one is never changed. */
const MIGRATIONS: ((tables: Tables) => string)[] = [
  ({ rows, ledgers, documents, version }) => `
    create table ${rows} (
      id bigint generated always as identity,
      at timestamptz not null,
      batch uuid not null,
      batch_row integer not null,
      plugin text not null,
      ledger text not null,
      instance text not null,
      data json not null,
      primary key (plugin, ledger, id),
      unique (batch, batch_row)
    );
    create index plugin_rows_by_time on ${rows} (plugin, ledger, at);
    create table ${ledgers} (
      plugin text,
      ledger text,
      expired_until timestamptz,
      primary key (plugin, ledger)
    );
    create table ${documents} (
      plugin text,
      name text,
      body text not null,
      primary key (plugin, name)
    );
    create table ${version} (version integer not null);
    insert into ${version} values (0)`,
];

async function storedVersion(query: Query, { schema, place }: Settings): Promise<number> {
  const found = await query(
    "select from pg_tables where schemaname = $1 and tablename = 'plugin_schema_version'",
    [schema],
  );
  if (found.length === 0) return 0;
  const [{ version = 0 } = {}] = await query<{ version: number }>(
    `select version from ${tablesIn(schema).version}`,
  );
  if (version <= MIGRATIONS.length) return version;
  throw new PluginError("newer_state", `${place} was set up by a newer release (${version})`, {
    advice: "update this instance",
  });
}

async function requireUnicode(query: Query, place: string): Promise<void> {
  const [shown] = await query<{ server_encoding: string }>("show server_encoding");
  if (["UTF8", "SQL_ASCII"].includes(shown?.server_encoding ?? "")) return;
  throw new PluginError("storage", `${place} has an encoding that cannot hold every name`, {
    advice: "use a database that was created with ENCODING 'UTF8'",
  });
}

/** Creates or upgrades the tables. Instances that start together take turns. */
export async function migrate(query: Query, settings: Settings): Promise<void> {
  if ((await storedVersion(query, settings)) === MIGRATIONS.length) return;
  const { schema, place } = settings;
  const tables = tablesIn(schema);
  const limit = { timeoutMs: MIGRATION_MS };
  await requireUnicode(query, place);
  await query("begin isolation level read committed");
  await query("select pg_advisory_xact_lock(hashtextextended($1, 0))", [tables.version], limit);
  const version = await storedVersion(query, settings);
  // `if not exists` would need the right to create one, even where an administrator has done so.
  const schemas = await query("select from pg_namespace where nspname = $1", [schema]);
  if (schemas.length === 0) await query(`create schema "${schema}"`);
  for (const migration of MIGRATIONS.slice(version)) await query(migration(tables), [], limit);
  await query(`update ${tables.version} set version = $1`, [MIGRATIONS.length]);
  await query("commit");
}
