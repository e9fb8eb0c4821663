import { expectTypeOf } from "vitest";
import { count, defineLedger, field, sum } from "../../src/ledger/index.ts";
import "./examples/edit-ledger.ts";
import "../../../../docs/examples/interim-ledger/src/index.ts";
import "./examples/wait-ledger.ts";

const base = {
  name: "typed",
  description: "A ledger",
  command: "typed",
  file: "rows.jsonl",
  title: "Rows",
  row: { place: field.label(40), wait: field.optionalSeconds() },
  groups: { places: "place" },
  summary: {},
  recent: {},
} as const;

defineLedger({
  ...base,
  record: {
    agent_loop_stopped: {
      reads: ["platform"],
      row(event) {
        expectTypeOf(event).toEqualTypeOf<{ platform?: string }>();
        return { place: event.platform, wait: undefined };
      },
    },
  },
  summary: {
    long: count((row) => expectTypeOf(row.wait).toEqualTypeOf<number | null>()),
    // @ts-expect-error: a label cannot be added up
    total: sum("place"),
  },
  // @ts-expect-error: there is no such field
  recent: { place: "plaec" },
});

defineLedger({
  ...base,
  record: {
    // @ts-expect-error: a label is not a number
    agent_loop_stopped: { reads: ["platform"], row: (event) => ({ wait: event.platform }) },
  },
});

defineLedger({
  ...base,
  record: {
    agent_loop_stopped: { reads: ["platform"], row: () => ({}) },
    // @ts-expect-error: there is no such hook
    post_tol_call: { reads: [], row: () => ({}) },
  },
  // @ts-expect-error: there is no such field
  formerNames: { plaec: ["where"] },
  // @ts-expect-error: a label cannot be added up
  metrics: { total: { of: sum("place"), meaning: "Nothing" } },
});
