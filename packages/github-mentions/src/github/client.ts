import { describeIssues, errorMessage, isRecord } from "@hermes/plugin-sdk";
import type * as z from "@hermes/plugin-sdk/zod";
import { Octokit } from "@octokit/core";
import { composePaginateRest } from "@octokit/plugin-paginate-rest";
import { retry } from "@octokit/plugin-retry";
import type { Setup } from "../setup.ts";
import type { Limits } from "../store/schemas.ts";
import { clip, timestamp, withoutInvisible } from "../text.ts";
import { GitHubFailure } from "./failure.ts";
import { createTransport, withoutToken } from "./transport.ts";

type ReplyHeaders = Record<string, string | number | undefined>;
type Budget = "rest" | "graphql";
type Parameters = Record<string, unknown>;

export interface Page<T> {
  items: T[];
  headers: ReplyHeaders;
  /** The number of the page that follows, if one does. */
  next: number | undefined;
}

const LONGEST_PAUSE_SECONDS = 3660;
const quiet = (): void => undefined;

/** GitHub's API, with replies checked and failures sorted by what to do about them. */
export class GitHub {
  /** The watcher stores these, so that a restart does not end a pause. */
  readonly limits: Limits;
  readonly #setup: Setup;
  readonly #octokit: Octokit;
  #skewSeconds = 0;

  constructor(setup: Setup, limits: Limits) {
    this.#setup = setup;
    this.limits = { ...limits };
    const log = { debug: quiet, info: quiet, warn: quiet, error: quiet };
    const fetch = createTransport(setup, (headers) => {
      const date = Date.parse(headers.get("date") ?? "") / 1000;
      if (Number.isFinite(date)) this.#skewSeconds = date - setup.now();
    });
    // The throttling plugin sleeps inside a request and forgets on exit, so #pause does its job.
    this.#octokit = new (Octokit.plugin(retry))({
      baseUrl: setup.settings.api_url,
      userAgent: "hermes-github-mentions",
      log,
      request: { fetch, log },
      retry: {
        enabled: setup.retriesAtOnce ?? true,
        retries: 1,
        doNotRetry: [400, 401, 403, 404, 410, 422, 429, 451],
      },
    });
  }

  /** The time on GitHub's clock, in epoch seconds. */
  now(): number {
    return this.#setup.now() + this.#skewSeconds;
  }

  /** `route` is a method and a path, with `parameters` in its query or body. */
  async request<T>(route: string, schema: z.ZodType<T>, parameters: Parameters = {}): Promise<T> {
    const { data } = await this.#call("rest", route, () =>
      this.#octokit.request(route, parameters),
    );
    return this.#check(route, schema, data);
  }

  /** The pages of a list from `parameters.page` on. A 304 gives one empty page. */
  async *pages<T>(
    path: string,
    item: z.ZodType<T>,
    parameters: Parameters & { page: number },
  ): AsyncGenerator<Page<T>> {
    const route = `GET ${path}`;
    const iterator = composePaginateRest
      .iterator(this.#octokit, route, { per_page: 100, ...parameters })
      [Symbol.asyncIterator]();
    for (let page = parameters.page; ; page++) {
      const { data, headers } = await this.#call("rest", route, async () => {
        try {
          return (await iterator.next()).value as { data: unknown; headers: ReplyHeaders };
        } catch (error) {
          const { status, headers } = replyOf(error);
          if (status !== 304) throw error;
          return { data: [], headers: { ...headers, link: undefined } };
        }
      });
      const next = /<[^<>]+>;\s*rel="next"/.test(String(headers.link)) ? page + 1 : undefined;
      yield { items: this.#check(route, item.array(), data), headers, next };
      if (next === undefined) return;
    }
  }

  async query<T>(query: string, variables: Parameters, schema: z.ZodType<T>): Promise<T> {
    const name = `GraphQL ${/query (\w+)|mutation (\w+)/.exec(query)?.[0]}`;
    const data = await this.#call("graphql", name, () => this.#octokit.graphql(query, variables));
    return this.#check(name, schema, data);
  }

  #check<T>(what: string, schema: z.ZodType<T>, data: unknown): T {
    const parsed = schema.safeParse(data);
    if (parsed.success) return parsed.data;
    const fault = describeIssues(parsed.error);
    throw new GitHubFailure("passing", `${what} gave an unexpected answer (${fault})`);
  }

  async #call<T>(budget: Budget, what: string, work: () => Promise<T>): Promise<T> {
    this.#setup.signal.throwIfAborted();
    if (this.limits[budget] > this.#setup.now()) throw this.#limitFailure(budget);
    try {
      const result = await work();
      if (budget === "rest") this.limits.strikes = 0;
      return result;
    } catch (error) {
      this.#setup.signal.throwIfAborted();
      throw this.#classify(budget, what, error);
    }
  }

  #classify(budget: Budget, what: string, error: unknown): GitHubFailure {
    const cause = error instanceof Error ? error.cause : undefined;
    const { status, headers, types } = replyOf(error);
    const said = errorMessage(cause instanceof GitHubFailure ? cause : error).replace(/\s+/g, " ");
    const detail = clip(withoutInvisible(withoutToken(said, this.#setup.token())), 200);
    const message = `${what} failed: ${status ? `HTTP ${status}, ` : ""}${detail}`;
    if (cause instanceof GitHubFailure) return new GitHubFailure(cause.kind, message);
    const spent = String(headers["x-ratelimit-remaining"]) === "0";
    const told = headers["retry-after"] !== undefined;
    const limited =
      status === 429 ||
      types.some((type) => type.startsWith("RATE_LIMIT")) ||
      (status === 403 && (spent || told || /rate limit|abuse/i.test(said)));
    if (limited) return this.#pause(budget, headers, spent);
    if (status === 401) {
      const advice = "give it a classic token of the bot account with the repo scope";
      return new GitHubFailure("credentials", `GitHub refused the token (HTTP 401); ${advice}`);
    }
    const gone =
      (status !== undefined && status < 500) ||
      types.some((type) => type === "NOT_FOUND" || type === "FORBIDDEN");
    return new GitHubFailure(gone ? "gone" : "passing", message);
  }

  #pause(budget: Budget, headers: ReplyHeaders, spent: boolean): GitHubFailure {
    const told = Number(headers["retry-after"]);
    const untilReset = spent ? Number(headers["x-ratelimit-reset"]) + 1 - this.now() : 0;
    const seconds = [told, untilReset].find((wait) => wait > 0) ?? 60 * 2 ** this.limits.strikes++;
    const until = this.#setup.now() + Math.min(seconds, LONGEST_PAUSE_SECONDS);
    // Each API has an hourly budget of its own. Secondary limits cover both.
    for (const each of spent ? [budget] : (["rest", "graphql"] as const)) {
      this.limits[each] = Math.max(this.limits[each], until);
    }
    return this.#limitFailure(budget);
  }

  #limitFailure(budget: Budget): GitHubFailure {
    const name = budget === "rest" ? "REST" : "GraphQL";
    const until = timestamp(this.limits[budget]);
    return new GitHubFailure("limit", `GitHub's ${name} rate limit holds until ${until}`);
  }
}

/** What an Octokit error says of the reply. A GraphQL error under HTTP 200 has `types` only. */
function replyOf(error: unknown): { status?: number; headers: ReplyHeaders; types: string[] } {
  const { response, headers, errors } = error as {
    response?: { status?: number; headers?: ReplyHeaders };
    headers?: ReplyHeaders;
    errors?: unknown;
  };
  return {
    status: response?.status,
    headers: response?.headers ?? headers ?? {},
    types: Array.isArray(errors) ? errors.filter(isRecord).map(({ type }) => String(type)) : [],
  };
}
