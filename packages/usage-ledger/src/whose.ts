import type { HookEvent } from "@hermes/plugin-sdk";
import type { Grouping, RowInput } from "@hermes/plugin-sdk/ledger";
import { type ROW, type Row, sessionOf } from "./row.ts";

export type Caller = NonNullable<HookEvent<"post_api_request">["caller"]>;

/** The fields of a row that say for whom the call was made. An id stands in for a missing name. */
export function whoseFields(
  caller: Caller,
  keepsNames: boolean,
): Omit<RowInput<typeof ROW>, "call"> {
  const { platform = "", user_id, chat_id, job_id } = caller;
  const named = keepsNames ? caller : {};
  const isDirect = chat_id === user_id;
  return {
    turn: caller.root_turn_id,
    user: caller,
    user_name: user_id && (named.user_name || named.user_id),
    chat: chat_id && `${platform}:${chat_id}`,
    chat_name: chat_id && (named.chat_name || (isDirect && named.user_name) || named.chat_id),
    job: job_id,
    job_name: job_id && (named.job_name || named.job_id),
    plugin: caller.plugin,
  };
}

export function forgetNames(row: Row): void {
  row.user_name = row.chat_name = row.job_name = "";
}

/** Rows from before callers were recorded have no label, and so are "unknown". */
const otherwise = (row: Row, label: string): string =>
  row.turn || row.user || row.chat || row.job || row.plugin || row.imported_calls ? label : "";

/** The host's books do not say which skills a session loaded. */
const withoutSkills = (row: Row): string =>
  row.imported_calls > 0 ? "" : otherwise(row, "(no skill)");

const TERMINALS = ["cli", "tui", "oneshot"];

const terminalOf = (row: Row): string =>
  TERMINALS.includes(row.root_platform || row.platform) ? "(terminal)" : "";

/** What stands for a person or a chat in a call that has none. */
function unattended(row: Row): string {
  if (row.job) return "(jobs)";
  if (row.plugin) return `(${row.plugin})`;
  return otherwise(row, terminalOf(row) || "(other)");
}

/** The job or person behind a call, by name. */
export const spenderOf = (row: Row): string =>
  row.job_name || row.job || row.user_name || row.user || unattended(row) || "unknown";

export const WHOSE_GROUPS = {
  jobs: { by: (row) => row.job || otherwise(row, "(no job)"), name: "job_name" },
  users: { by: (row) => row.user || unattended(row), name: "user_name" },
  chats: { by: (row) => row.chat || unattended(row), name: "chat_name" },
  skills: {
    by: (row) => (row.skills.length > 0 ? row.skills : withoutSkills(row)),
    shared: true,
  },
  sessions: {
    by: (row) => sessionOf(row) || (row.plugin && `(${row.plugin})`),
    name: (row, session) => {
      const name = row.job_name || row.chat_name || row.user_name || terminalOf(row);
      return name && sessionOf(row) && `${name} ${session.slice(0, 4)}`;
    },
  },
} satisfies Record<string, Grouping<Row>>;
