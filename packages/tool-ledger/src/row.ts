import { type Field, field, type RowInput, type RowOf } from "@hermes/plugin-sdk/ledger";

/** Left out of a line while it is empty. */
const sparse = <In, Out>(declared: Field<In, Out>): Field<In, Out> => ({
  ...declared,
  isSparse: true,
});

/** One row is one step of a turn, and `ts` is when it ended. */
export const ROW = {
  /** `tool`, `model`, `side` (a side call), `subagent`, `approval`, or the turn's `start` or `end`. */
  kind: field.label(20, "tool"),
  name: sparse(field.label(200)),
  /** `ok`, `failed`, `blocked`, `stopped` or `unfinished`. */
  status: field.label(20, "ok"),
  detail: sparse(field.label(60)),
  duration_s: sparse(field.optionalSeconds()),
  /** The part of a tool's duration in which it waited for approval. */
  waited_s: sparse(field.seconds()),
  /** The model that asked for the tool. */
  model: sparse(field.label(200)),
  platform: field.label(40, "unknown"),
  /** For a subagent's step, these two are those of the turn that started it. */
  session: field.hash(),
  turn: field.hash(),
  user: field.user(),
  /** The subagent that took this step. */
  agent: sparse(field.hash()),
  /** The subagent that a `subagent` row is about. */
  child: sparse(field.hash()),
  /** In a `start` row: no person asked for this turn. */
  automatic: sparse(field.flag()),
  call: field.id(),
};

export type Row = RowOf<typeof ROW>;
export type Step = RowInput<typeof ROW>;

export const isToolCall = ({ kind }: Row): boolean => kind === "tool";
