import type { Grouping } from "./declaration.ts";

/** A grouping word that every ledger takes, for owners. A shared store gives each row its instance. */
export const INSTANCES = "instances";

export function byInstance<Row extends { ts: number }>(): Grouping<Row> {
  return {
    by: (row) =>
      "instance" in row && typeof row.instance === "string" ? row.instance : "this home",
    total: "always",
  };
}
