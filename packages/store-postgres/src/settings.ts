import { hostname } from "node:os";
import { PluginError } from "@hermes/plugin-sdk";
import { nearest } from "@hermes/plugin-sdk/internal";
import { systemErrorCode } from "@hermes/plugin-sdk/storage";
import { type ConnectionOptions, parse } from "pg-connection-string";

/** Each may also stand in the URL, as in `?instance=web-1&keep_days=400`, which then decides. */
export interface PostgresOptions {
  /** The name that this process's rows carry. Default: the machine's host name. */
  instance?: string | undefined;
  /** Rows older than this many days are deleted, whichever instance wrote them. Default: never. */
  keepDays?: number | undefined;
  /** The schema that holds the tables. Default: `hermes_plugins`. */
  schema?: string | undefined;
}

export interface Settings {
  url: string;
  /** Names the database in messages. It holds no user and no password. */
  place: string;
  instance: string;
  keepDays: number | undefined;
  schema: string;
}

const PARAMETERS = ["instance", "keep_days", "schema"];
const LONGEST_KEEP_DAYS = 36_500;
const EXAMPLE = "postgres://user:password@host:5432/database";

/** No fault may quote the URL, since a malformed one can have its password in any part. */
function invalid(fault: string, advice: string): PluginError {
  return new PluginError("invalid_settings", `the PostgreSQL store's ${fault}`, { advice });
}

function parseUrl(url: string): ConnectionOptions {
  if (typeof url !== "string" || !/^postgres(?:ql)?:\/\//.test(url)) {
    throw invalid("URL does not start with postgres://", `write it as ${EXAMPLE}`);
  }
  const malformed = invalid(
    "URL is malformed",
    `write it as ${EXAMPLE}, with any / ? # @ or % in a name or password percent-encoded`,
  );
  // The parser would take the rest of such a password for the host or the database.
  if (/\/\/[^/?]*[/?].*@|#/s.test(url)) throw malformed;
  try {
    return parse(url);
  } catch (error) {
    const code = systemErrorCode(error);
    if (!code) throw malformed;
    throw invalid(`certificate or key cannot be read (${code})`, "correct its path in the URL");
  }
}

export function readSettings(url: string, options: PostgresOptions): Settings {
  const parsed = parseUrl(url);
  for (const name of Object.keys(parsed)) {
    const meant = nearest(name, PARAMETERS);
    if (meant && meant !== name) throw invalid("URL misspells a parameter", `write ${meant}`);
  }
  const instance = String(parsed.instance || options.instance || hostname());
  if (!/^\P{C}{1,80}$/u.test(instance)) {
    throw invalid("instance is no name", "give it up to 80 printable characters");
  }
  const schema = String(parsed.schema ?? options.schema ?? "hermes_plugins");
  if (!/^[a-z_][a-z0-9_]{0,62}$/.test(schema)) {
    throw invalid("schema is no plain name", "use lower-case letters, digits and underscores");
  }
  const days = parsed.keep_days ?? options.keepDays;
  const keepDays = days === undefined ? undefined : Number(days);
  if (keepDays !== undefined && !(keepDays >= 1 && keepDays <= LONGEST_KEEP_DAYS)) {
    throw invalid(
      `keep_days is not a number from 1 to ${LONGEST_KEEP_DAYS}`,
      "correct it, or leave it out to keep every row",
    );
  }
  const server = `${parsed.host || "localhost"}:${parsed.port || 5432}`;
  const place = `PostgreSQL at ${server}/${parsed.database ?? ""} (schema ${schema})`;
  return { url, place, instance, keepDays, schema };
}
