import { createHmac } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { readGatewayState } from "@hermes/host-hermes/gateway-state";
import type { Address } from "@hermes/plugin-sdk";
import { onTestFinished } from "vitest";
import { quickFolder, readTexts } from "../../../../tests/mocks/files.ts";
import { accounts, GitHubMock, jsonReply } from "../../../../tests/mocks/github.ts";
import { readStatus } from "../../src/commands/status.ts";
import { nativeSettings } from "../../src/settings.ts";
import type { Notice, Setup } from "../../src/setup.ts";
import { Session } from "../../src/watcher/session.ts";
import { Watcher } from "../../src/watcher/watcher.ts";

export { accounts, jsonReply, POST_KINDS } from "../../../../tests/mocks/github.ts";

export const BOT = accounts.bot.login;
export const SECRET = "0123456789abcdef".repeat(4);
export const START = Date.UTC(2026, 0, 15, 12) / 1000;
const WEBHOOK_ORIGIN = "http://127.0.0.1:2";

type CleanUp = (step: () => void) => void;

export interface Run {
  id: string;
  route: string;
  payload: Record<string, string>;
}

export function scratchFolder(cleanUp: CleanUp = onTestFinished): string {
  const folder = quickFolder("github-mentions-");
  cleanUp(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const refusedConnection = () =>
  new TypeError("fetch failed", {
    cause: Object.assign(new Error("refused"), { code: "ECONNREFUSED" }),
  });

/** The watcher between a GitHub mock and a stand-in for Hermes' listener, with a clock and no sockets. */
export class Bench {
  time = START;
  readonly home: string;
  readonly github = new GitHubMock();
  /** The turns that the listener started. */
  readonly runs: Run[] = [];
  readonly posts: { id: string; body: string }[] = [];
  readonly notices: Notice[] = [];
  /** What the owner is being told of, by key. */
  readonly problems = new Map<string, string>();
  readonly logs: string[] = [];
  /** Requests that went to neither mock. */
  readonly strays: string[] = [];
  /** As in Hermes: ids are remembered for an hour, in memory. */
  readonly knownIds = new Map<string, number>();
  destination: Address | undefined = { platform: "telegram", chat_id: "7" };
  chatIsDown = false;
  listenerSecret = SECRET;
  /** Stands between the watcher and the listener. `accept` lets the request arrive. */
  listener = (accept: () => Response, _run: Run): Response => accept();
  setup: Setup;
  #watcher?: Watcher;

  constructor(settings: Record<string, unknown> = {}, cleanUp?: CleanUp) {
    this.home = scratchFolder(cleanUp);
    this.github.now = () => this.time;
    const log = (line: string) => void this.logs.push(line);
    this.setup = {
      settings: {
        ...nativeSettings.parse({
          allowed_authors: ["alice", "bob"],
          api_url: this.github.apiUrl,
          webhook_url: `${WEBHOOK_ORIGIN}/webhooks`,
          ...settings,
        }),
        bot: BOT,
      },
      command: "watcher",
      stateFolder: join(this.home, "state"),
      pythonStateFile: join(this.home, "state.json"),
      hermesHome: this.home,
      gateway: () => readGatewayState(this.home, this.time),
      token: () => this.github.token,
      secret: () => SECRET,
      notice: (key, text) => void (text ? this.problems.set(key, text) : this.problems.delete(key)),
      log: { debug: log, info: log, warn: log, error: log },
      signal: new AbortController().signal,
      now: () => this.time,
      sleep: async (seconds) => {
        this.time += seconds;
      },
      retriesAtOnce: false,
      fetch: async (input, init) => {
        const url = new URL(String(input));
        if (url.origin === this.github.origin) return this.github.fetch(url, init);
        if (url.origin === WEBHOOK_ORIGIN) return this.#receive(url, init);
        this.strays.push(url.href);
        throw refusedConnection();
      },
      notifier: {
        destination: async () => this.destination,
        send: async (notice) => {
          if (this.chatIsDown) throw new Error("the chat is down");
          this.notices.push(notice);
        },
      },
    };
  }

  /** A bench whose watch has begun. */
  static async started(settings?: Record<string, unknown>, cleanUp?: CleanUp): Promise<Bench> {
    const bench = new Bench(settings, cleanUp);
    await bench.step();
    bench.time += 1;
    return bench;
  }

  /** Lets time pass, then lets the watcher do what is due. Returns its errors. */
  async step(seconds = 60): Promise<string[]> {
    this.time += seconds;
    this.#watcher ??= new Watcher(await Session.open(this.setup, false));
    return this.#watcher.step();
  }

  async steps(count: number, seconds = 60): Promise<void> {
    for (let step = 0; step < count; step++) await this.step(seconds);
  }

  /** Forgets everything that is not on disk. */
  restart(settings: Partial<Setup["settings"]> = {}): void {
    this.#watcher = undefined;
    this.setup = { ...this.setup, settings: { ...this.setup.settings, ...settings } };
  }

  get started(): string[] {
    return this.runs.map(({ payload }) => payload.url ?? "");
  }

  status() {
    return readStatus(this.setup);
  }

  /** Replies as the agent would. */
  async answer({ payload }: Run, text = `Done. ${payload.reply_marker}`): Promise<void> {
    const { url, json } = this.github.replyRequest(payload, text);
    const { intercept } = this.github;
    this.github.intercept = undefined;
    const headers = { authorization: `Bearer ${this.github.token}` };
    await this.github.fetch(url, { method: "POST", body: json, headers });
    this.github.intercept = intercept;
  }

  /** The text of every file in the home. */
  stored(): string {
    return readTexts(this.home).join("\n");
  }

  #receive(url: URL, init: RequestInit = {}): Response {
    const headers = new Headers(init.headers);
    const body = String(init.body);
    const signed = `${headers.get("x-webhook-timestamp")}.${body}`;
    if (
      headers.get("x-webhook-signature-v2") !==
      createHmac("sha256", this.listenerSecret).update(signed).digest("hex")
    ) {
      return jsonReply(401, { error: "Invalid signature" });
    }
    if (headers.get("x-github-event") !== "mention") return jsonReply(200, { status: "ignored" });
    const id = headers.get("x-request-id") ?? "";
    const run = { id, route: url.pathname.split("/").at(-1) ?? "", payload: JSON.parse(body) };
    this.posts.push({ id, body });
    return this.listener(() => {
      if (this.time - (this.knownIds.get(id) ?? 0) < 3600)
        return jsonReply(200, { status: "duplicate" });
      this.knownIds.set(id, this.time);
      this.runs.push(run);
      return jsonReply(202, { status: "accepted" });
    }, run);
  }
}
