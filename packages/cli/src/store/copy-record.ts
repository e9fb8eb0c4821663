import { hash } from "node:crypto";
import { type SharedStore, type StateStore, stateIn } from "@hermes/plugin-sdk/storage";
import * as z from "@hermes/plugin-sdk/zod";

const schema = z.object({
  /** When each plugin's data was last copied, in epoch seconds. */
  plugins: z.record(z.string(), z.number()),
  /** Hashes of the documents that were copied, so that a delivered outbox does not come back. */
  documents: z.array(z.string()),
});

export type CopyRecord = StateStore<z.output<typeof schema>>;

/** What `store copy` has done between one home and the database, which holds the record. */
export function copyRecordOf(store: SharedStore, home: string): CopyRecord {
  const name = hash("sha256", JSON.stringify([store.instance, home])).slice(0, 24);
  return stateIn(store.forPlugin("_copies").document(name), {
    version: 1,
    schema,
    initial: () => ({ plugins: {}, documents: [] }),
  });
}
