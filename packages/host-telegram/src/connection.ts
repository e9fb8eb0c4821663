import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage, isPluginError, isRecord, PluginError } from "@hermes/plugin-sdk";
import { systemErrorCode } from "@hermes/plugin-sdk/storage";
import type { Api } from "node-telegram-bot-api";

const RETRY_SECONDS = [1, 3, 9];
const LONGEST_WAIT_SECONDS = 3600;

interface Transport {
  token: string;
  apiRoot: string;
  fetchImpl: typeof fetch;
}

/** The library has no download call, and files must come from the same server as all else. */
function transportOf(api: Api): Transport {
  const transport: unknown = isRecord(api) && Reflect.get(api, "transport");
  if (isRecord(transport) && typeof transport.token === "string" && transport.apiRoot) {
    return transport as unknown as Transport;
  }
  throw new PluginError("usage", "pass a Bot from node-telegram-bot-api 2");
}

/** The same client without the library's retries, which would multiply ours. */
function withoutRetries(api: Api, transport: Transport): Api {
  const once = Object.create(transport, { maxRetries: { value: 0 } });
  return Object.create(api, { transport: { value: once } });
}

/** Telegram's code for a call that it turned down. */
export function statusOf(error: unknown): number | undefined {
  return isRecord(error) && typeof error.errorCode === "number" ? error.errorCode : undefined;
}

function isLasting(error: unknown): boolean {
  const status = statusOf(error) ?? 500;
  return status < 500 && status !== 429;
}

/** The Bot API, with patience for passing faults and with errors that never hold the token. */
export class Connection {
  readonly api: Api;
  readonly #transport: Transport;
  readonly #closed = new AbortController();

  constructor(api: Api) {
    this.#transport = transportOf(api);
    this.api = withoutRetries(api, this.#transport);
  }

  /** The part of the token before the colon, which is public. */
  get botId(): string {
    return /^\d+(?=:)/.exec(this.#transport.token)?.[0] ?? "bot";
  }

  redact(text: string): string {
    const { token } = this.#transport;
    return text.replaceAll(token, "<token>").replaceAll(encodeURIComponent(token), "<token>");
  }

  /** Waits out every 429 as Telegram asks, and tries a few times more after a network fault. */
  async call<Result>(request: (api: Api, signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const { signal } = this.#closed;
    const pauses = [...RETRY_SECONDS];
    for (let waited = 0; ; ) {
      try {
        return await request(this.api, signal);
      } catch (error) {
        const asked = Number((error as { retryAfter?: number }).retryAfter) || 1;
        const pause = statusOf(error) === 429 ? asked : pauses.shift();
        if (isLasting(error) || pause === undefined || signal.aborted) throw error;
        waited += pause;
        if (waited > LONGEST_WAIT_SECONDS) throw error;
        await sleep(pause * 1000, undefined, { signal });
      }
    }
  }

  fetchFile(path: string, timeoutMs: number): Promise<Response> {
    const { apiRoot, token, fetchImpl } = this.#transport;
    return fetchImpl(`${apiRoot}/file/bot${token}/${path}`, {
      signal: AbortSignal.timeout(timeoutMs),
    });
  }

  /** An instruction for the user. It has no `cause`, because a cause can hold the token's URL. */
  explain(error: unknown): PluginError {
    if (isPluginError(error)) return new PluginError(error.code, this.redact(error.message));
    const message = this.redact(errorMessage(error));
    const status = statusOf(error);
    if (status === 401 || status === 404) {
      return new PluginError(
        "refused",
        `Telegram does not accept the bot token (${status}); copy it again from @BotFather`,
      );
    }
    if (status === 409) {
      const advice = /webhook/i.test(message)
        ? "this bot has a webhook, so it cannot be polled (409); delete the webhook"
        : "another program, such as a Hermes gateway, is polling this bot (409); stop that one";
      return new PluginError("refused", `${advice}, or make a second bot with @BotFather`);
    }
    if (isLasting(error)) return new PluginError("refused", `Telegram refused it: ${message}`);
    let root = error;
    for (let depth = 0; depth < 4 && isRecord(root) && root.cause; depth++) root = root.cause;
    const code = systemErrorCode(root);
    return new PluginError(
      "unavailable",
      `cannot reach Telegram (${code ?? message}); check the network and the API root`,
    );
  }

  close(): void {
    this.#closed.abort();
  }
}
