export type { PostgresOptions } from "./settings.ts";
export { type PostgresStore, postgresStore } from "./store.ts";
