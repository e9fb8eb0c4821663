import { isTime } from "@hermes/plugin-sdk/storage";
import type { Database } from "./database.ts";

/** Rows that are stored together. Sent again under the same id, they are not stored again. */
export interface Batch {
  id: string;
  plugin: string;
  ledger: string;
  instance: string;
  rows: readonly string[];
}

const ESCAPE = /\\ud[89ab]..\\ud[c-f]..|(\\u0000|\\ud[89a-f]..)|\\./gi;

/** One NUL or half a surrogate pair would make every SQL query that reaches its row fail. */
function queryable(json: string): string {
  if (!json.includes("\\u")) return json;
  return json.replace(ESCAPE, (whole, unreadable) => (unreadable ? "\\ufffd" : whole));
}

export async function insertBatch(database: Database, batch: Batch): Promise<void> {
  const { rows, ledgers } = database.tables;
  const texts = batch.rows.map((row) => queryable(row.trimEnd()));
  const parsed = texts.map((text) => JSON.parse(text) as { ts?: unknown; instance?: unknown });
  const times = parsed.map(({ ts }) => (isTime(ts) ? ts : 0));
  // A row that was copied out of a database says where it came from.
  const instances = parsed.map(({ instance }) =>
    typeof instance === "string" ? instance : batch.instance,
  );
  await database.query(
    `with listed as (
       insert into ${ledgers} (plugin, ledger) values ($1, $2) on conflict do nothing
     )
     insert into ${rows} (plugin, ledger, batch, batch_row, at, instance, data)
     select $1, $2, $3, place, to_timestamp(ts), instance, data
     from rows from (unnest($4::float8[]), unnest($5::text[]), json_array_elements($6))
       with ordinality as given (ts, instance, data, place)
     order by place
     on conflict (batch, batch_row) do nothing`,
    [batch.plugin, batch.ledger, batch.id, times, instances, `[${texts.join()}]`],
  );
}
