import { join } from "node:path";
import { PluginError } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";
import type { Setup } from "../setup.ts";
import { openActivity } from "./activity.ts";
import { Records } from "./records.ts";
import {
  type Activity,
  importSchema,
  type Request,
  requestSchema,
  type ThreadRecord,
  threadSchema,
  type Watch,
  watchSchema,
} from "./schemas.ts";

const WATCH = "watch";
const FRESH: Watch = { authors: [], limits: { rest: 0, graphql: 0, strikes: 0 } };

/** Everything that the watcher keeps. */
export class Store {
  readonly requests: Records<Request>;
  readonly threads: Records<ThreadRecord>;
  /** Ids of requests that `retry` or `drop` changed behind the worker's back. */
  readonly nudges: Records<true>;
  readonly imported: Records<z.output<typeof importSchema>>;
  readonly activity: Records<Activity>;
  readonly #watch: Records<Watch>;
  readonly #setup: Setup;

  constructor(setup: Setup, dryRun = false) {
    const folder = setup.stateFolder;
    this.#setup = setup;
    this.#watch = new Records(folder, watchSchema, dryRun);
    this.imported = new Records(folder, importSchema, dryRun);
    this.requests = new Records(join(folder, "requests"), requestSchema, dryRun);
    this.threads = new Records(join(folder, "threads"), threadSchema, dryRun);
    this.nudges = new Records(join(folder, "nudges"), z.literal(true), dryRun);
    this.activity = openActivity(setup.hermesHome, dryRun);
  }

  get file(): string {
    return this.#watch.file(WATCH);
  }

  /** Rejects if the state belongs to another bot, profile or GitHub. */
  async watch(): Promise<Watch> {
    const watch = (await this.#watch.get(WATCH)) ?? FRESH;
    checkOwner(this.#setup, this.file, watch.identity ?? {});
    return watch;
  }

  async changeWatch(change: (old: Watch) => Partial<Watch>): Promise<Watch> {
    const changed = await this.#watch.update(WATCH, (old = FRESH) => ({ ...old, ...change(old) }));
    return changed ?? FRESH;
  }
}

export function checkOwner(
  { settings }: Setup,
  file: string,
  owner: { bot?: string; profile?: string; api_url?: string },
): void {
  for (const key of ["bot", "profile", "api_url"] as const) {
    if (owner[key] === undefined || owner[key] === settings[key]) continue;
    throw new PluginError(
      "invalid_settings",
      `${file} belongs to ${key} ${owner[key]}, not ${settings[key]}, and was left as it is; set ${key} back, or move that file's folder away to start afresh`,
    );
  }
}
