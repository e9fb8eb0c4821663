import pg from "pg";

/** A server that is silent for this long on a small request counts as away. */
export const ANSWER_MS = 5000;
const WAIT_FOR_A_CONNECTION_MS = 30_000;

export interface Limit {
  timeoutMs?: number;
}

export type Query = <Row extends pg.QueryResultRow>(
  text: string,
  values?: unknown[],
  limit?: Limit,
) => Promise<Row[]>;

class Client extends pg.Client {
  constructor(config?: pg.ClientConfig) {
    // The pool hands on its own limit, which is for waiting in line.
    super({ ...config, connectionTimeoutMillis: ANSWER_MS });
    // A broken connection fails its next statement. Unheard, the event would end the process.
    this.on("error", () => undefined);
  }
}

/** It connects on demand, and keeps no process alive while it is idle. */
export function openPool(url: string, most: number): pg.Pool {
  return new pg.Pool({
    Client,
    connectionString: url,
    fallback_application_name: "hermes-plugins",
    max: most,
    connectionTimeoutMillis: WAIT_FOR_A_CONNECTION_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: ANSWER_MS,
    allowExitOnIdle: true,
  }).on("error", () => undefined);
}

export function queryOn(client: pg.ClientBase): Query {
  return async (text, values, { timeoutMs = ANSWER_MS } = {}) => {
    const statement = { text, values, query_timeout: timeoutMs };
    return (await client.query(statement)).rows;
  };
}
