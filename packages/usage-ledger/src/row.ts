import { type Field, field, type RowInput, type RowOf } from "@hermes/plugin-sdk/ledger";

export const MAIN_TASK = "main";

/** Left out of a line while it is empty. */
const sparse = <In, Out>(declared: Field<In, Out>): Field<In, Out> => ({
  ...declared,
  isSparse: true,
});

const skills = field.labels(80, 20);

export const ROW = {
  /** The same for a second delivery of a call, and different for a retry. */
  call: field.id(),
  session: field.hash(),
  platform: field.label(40, "unknown"),
  task: field.label(80, "unknown"),
  provider: field.label(200, "unknown"),
  model: field.label(200, "unknown"),
  /** Empty unless it differs from `model`. */
  response_model: field.label(200),
  billing: field.label(40),
  failed: field.flag(),
  has_usage: field.flag(),
  /** Without the cached tokens, as Hermes counts. */
  input_tokens: field.count(),
  output_tokens: field.count(),
  cache_read_tokens: field.count(),
  cache_write_tokens: field.count(),
  /** Part of `output_tokens`. */
  reasoning_tokens: field.count(),
  /** What the provider or host said that it cost. */
  reported_usd: { ...field.optionalNumber(), isSparse: true },
  /** What the host made of its own price lists, which may be gone by the time of a report. */
  host_usd: { ...field.optionalNumber(), isSparse: true },
  /** What the host is known to have left out of the counts. */
  undercount: { ...field.label(120), isSparse: true },
  /** Above 0 in a row from the host's own books, which adds up that many calls of a session. */
  imported_calls: { ...field.count(), isSparse: true },
  /** For a subagent: the session that started it. */
  root: sparse(field.hash()),
  /** For a subagent: where that session runs. */
  root_platform: sparse(field.label(40)),
  /** For a subagent, this too is its starter's. */
  turn: sparse(field.hash()),
  user: field.user(),
  user_name: sparse(field.label(80)),
  chat: sparse(field.hash()),
  chat_name: sparse(field.label(80)),
  job: sparse(field.hash()),
  job_name: sparse(field.label(80)),
  plugin: sparse(field.label(80)),
  /** Those that the turn had loaded by then. */
  skills: sparse<readonly string[], readonly string[]>({
    ...skills,
    write: (names) => (names?.length ? skills.write(names) : skills.absent),
  }),
  profile: field.computed("this profile"),
  /** Worked out for each report, so that a corrected price corrects the past. */
  cost: field.computed<Cost>("unpriced"),
};

/** Whole billionths of a dollar, or why there is no figure. */
export type Cost = number | "subscription" | "unpriced" | "unreported";
export type Row = RowOf<typeof ROW>;

export const isUnpriced = ({ cost }: Row): boolean => cost === "unpriced" || cost === "unreported";
export const callsOf = (row: Row): number => row.imported_calls || 1;
export const sessionOf = ({ root, session }: Row): string => root || session;
export const tokensOf = (row: Row): number =>
  row.input_tokens + row.output_tokens + row.cache_read_tokens + row.cache_write_tokens;
export const nanosOf = ({ cost }: Row): number => (typeof cost === "number" ? cost : 0);

/** The row that a report will read for `input`. */
export function asStored(input: RowInput<typeof ROW>, at: number): Row {
  // A literal, because a row that is built key by key is several times slower to make and read.
  return {
    ts: input.ts || at,
    call: ROW.call.write(input.call),
    session: ROW.session.write(input.session),
    platform: ROW.platform.write(input.platform),
    task: ROW.task.write(input.task),
    provider: ROW.provider.write(input.provider),
    model: ROW.model.write(input.model),
    response_model: ROW.response_model.write(input.response_model),
    billing: ROW.billing.write(input.billing),
    failed: ROW.failed.write(input.failed),
    has_usage: ROW.has_usage.write(input.has_usage),
    input_tokens: ROW.input_tokens.write(input.input_tokens),
    output_tokens: ROW.output_tokens.write(input.output_tokens),
    cache_read_tokens: ROW.cache_read_tokens.write(input.cache_read_tokens),
    cache_write_tokens: ROW.cache_write_tokens.write(input.cache_write_tokens),
    reasoning_tokens: ROW.reasoning_tokens.write(input.reasoning_tokens),
    reported_usd: ROW.reported_usd.write(input.reported_usd),
    host_usd: ROW.host_usd.write(input.host_usd),
    undercount: ROW.undercount.write(input.undercount),
    imported_calls: ROW.imported_calls.write(input.imported_calls),
    root: ROW.root.write(input.root),
    root_platform: ROW.root_platform.write(input.root_platform),
    turn: ROW.turn.write(input.turn),
    user: ROW.user.write(input.user),
    user_name: ROW.user_name.write(input.user_name),
    chat: ROW.chat.write(input.chat),
    chat_name: ROW.chat_name.write(input.chat_name),
    job: ROW.job.write(input.job),
    job_name: ROW.job_name.write(input.job_name),
    plugin: ROW.plugin.write(input.plugin),
    skills: ROW.skills.write(input.skills),
    profile: ROW.profile.absent,
    cost: ROW.cost.absent,
  };
}
