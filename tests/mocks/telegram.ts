import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { type Listener, listen, readFields, sendJson, type Upload, urlOf } from "./http.ts";
import { Conversation } from "./telegram-conversation.ts";
import { decoded, methods } from "./telegram-methods.ts";
import {
  badRequest,
  type Call,
  type Chat,
  type Message,
  TelegramError,
  type User,
  users,
} from "./telegram-types.ts";
import { waitFor } from "./wait.ts";

const CONFLICT = "Conflict: terminated by other getUpdates request";
const FAULTS = {
  429: () => new TelegramError(429, "Too Many Requests: retry after 1", 1),
  401: () => new TelegramError(401, "Unauthorized"),
  403: () => new TelegramError(403, "Forbidden: bot was blocked by the user"),
  409: () => new TelegramError(409, CONFLICT),
  502: () => new TelegramError(502, "Bad Gateway"),
  markup: () => badRequest("can't parse entities: Can't find end of the entity"),
};
/** Telegram sends these only to a bot that names them in `allowed_updates`. */
const OPT_IN_UPDATES = ["message_reaction", "message_reaction_count", "chat_member"];
/**
 * A test can press a button before the bot has read the answer to the call that sent it. Letting
 * long polls return empty first gives the bot's event loop that time, however slow the machine is.
 */
const SETTLING_POLLS = 2;
/** Hermes counts a chat as busy for a moment after its reply, and can lose a command sent then. */
const READING_TIME_MS = 200;

interface Fault {
  method: string;
  error: TelegramError;
  times: number;
  when?: (params: Record<string, unknown>) => boolean;
}

/** The Telegram Bot API on loopback. Tests act as people through `dm()` and `group()`. */
export class TelegramMock {
  token = "4242:mock";
  readonly bot: User = { id: 4242, is_bot: true, first_name: "Hermes", username: "mock_bot" };
  /** Every call that the bot made, polls included. */
  readonly calls: Call[] = [];
  /** Every message in every chat, the users' too. */
  readonly messages: Message[] = [];
  readonly chats = new Map<number, Chat>();
  readonly files = new Map<string, Upload>();
  /** The bot's command menu. */
  commands: { command: string; description: string }[] = [];
  allowedUpdates: string[] = [];
  url = "";
  port = 0;
  /** Counts sends and edits, to tell what came after what. */
  position = 0;

  #listener?: Listener;
  #updates: { update_id: number }[] = [];
  #nextUpdateId = 1;
  #faults: Fault[] = [];
  #emptyPollsDue = 0;
  #lastReplyAtMs = Number.NEGATIVE_INFINITY;
  #wakePoll?: (error?: TelegramError) => void;

  static async start(): Promise<TelegramMock> {
    const mock = new TelegramMock();
    const listener = await listen((request, response) => mock.#serve(request, response));
    mock.#listener = listener;
    mock.url = listener.url;
    mock.port = listener.port;
    for (const user of Object.values(users)) mock.dm(user);
    return mock;
  }

  async close(): Promise<void> {
    await this.#listener?.close();
  }

  /** A user's private chat with the bot. */
  dm(user: User = users.owner): Conversation {
    const chat: Chat = { id: user.id, type: "private", first_name: user.first_name };
    this.chats.set(chat.id, chat);
    return new Conversation(this, chat, user);
  }

  /** A user's seat in a group. With `threadId`, in that topic of a forum. */
  group(options: { id?: number; user?: User; threadId?: number } = {}): Conversation {
    const { threadId, user = users.owner, id = threadId ? -1002000 : -1001000 } = options;
    const forum = threadId ? { is_forum: true } : {};
    const chat = this.chats.get(id) ?? { id, type: "supergroup", title: "Test group", ...forum };
    this.chats.set(id, chat);
    return new Conversation(this, chat, user, threadId);
  }

  /** Fails the next call of `method`, or the next `times` calls that satisfy `when`. */
  fail(
    method: string,
    fault: keyof typeof FAULTS | TelegramError,
    options: Partial<Pick<Fault, "times" | "when">> = {},
  ): void {
    const error = fault instanceof TelegramError ? fault : FAULTS[fault]();
    this.#faults.push({ method, error, times: 1, ...options });
    if (method === "getUpdates") this.#wakePoll?.();
  }

  clearFaults(): void {
    this.#faults = [];
  }

  /** Waits for a call of `method`, from index `from` of `calls` on. */
  waitForCall(method: string, from = 0): Promise<Call> {
    const find = () => this.calls.slice(from).find((call) => call.method === method);
    return waitFor(find, `the bot to call ${method}`);
  }

  /** Queues a raw update. False if the bot's `allowed_updates` leave that kind out. */
  push(kind: string, payload: unknown): boolean {
    const allowed = this.allowedUpdates;
    if (allowed.length > 0 ? !allowed.includes(kind) : OPT_IN_UPDATES.includes(kind)) return false;
    if (this.#updates.length === 0) this.#emptyPollsDue = SETTLING_POLLS;
    this.#updates.push({ update_id: this.#nextUpdateId++, [kind]: payload });
    this.#wakePoll?.();
    return true;
  }

  dropPendingUpdates(): void {
    this.#updates = [];
  }

  find(chatId: number, id: number): Message | undefined {
    return this.messages.find((each) => each.chat.id === chatId && each.id === id && !each.deleted);
  }

  post(fields: Pick<Message, "chat" | "from" | "text"> & Partial<Message>): Message {
    this.position += 1;
    const message: Message = {
      // Ids count per chat, as Telegram's do, so two chats share ids.
      id: 101 + this.messages.filter(({ chat }) => chat.id === fields.chat.id).length,
      date: Math.floor(Date.now() / 1000),
      source: fields.text,
      entities: [],
      buttons: [],
      earlierTexts: [],
      deleted: false,
      reactions: new Map(),
      sentAt: this.position,
      changedAt: this.position,
      ...fields,
    };
    this.messages.push(message);
    return message;
  }

  change(message: Message, fields: Partial<Message>): Message {
    message.earlierTexts.push(message.text);
    return Object.assign(message, fields, { changedAt: ++this.position });
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = decodeURIComponent(urlOf(request).pathname);
    const [, download, token, method = ""] = /^(\/file)?\/bot([^/]*)\/(.*)$/.exec(path) ?? [];
    const call: Call = { method, params: await readFields(request), atMs: performance.now() };
    this.calls.push(call);
    try {
      if (token !== this.token) throw FAULTS[401]();
      this.#throwScriptedFault(call);
      const file = download && [...this.files.values()].find(({ name }) => name === method);
      if (file) response.end(file.bytes);
      else sendJson(response, 200, { ok: true, result: await this.#answer(call, response) });
    } catch (error) {
      if (!(error instanceof TelegramError)) throw error;
      const { code, message, retryAfterSeconds } = error;
      const parameters = retryAfterSeconds ? { retry_after: retryAfterSeconds } : undefined;
      sendJson(response, code, { ok: false, error_code: code, description: message, parameters });
    }
    call.status = response.statusCode;
  }

  #throwScriptedFault({ method, params }: Call): void {
    const fault = this.#faults.find(
      (each) => each.method === method && each.times > 0 && (each.when?.(params) ?? true),
    );
    if (!fault) return;
    fault.times -= 1;
    throw fault.error;
  }

  #answer({ method, params }: Call, response: ServerResponse): unknown {
    if (method === "getUpdates") return this.#poll(params, response);
    const handler = methods[method];
    if (!handler) throw new TelegramError(404, "Not Found: method not found");
    if (method === "sendMessage") this.#lastReplyAtMs = performance.now();
    return handler(this, params);
  }

  async #poll(params: Record<string, unknown>, response: ServerResponse): Promise<unknown[]> {
    this.#wakePoll?.(FAULTS[409]());
    const offset = Number(params.offset ?? 0);
    this.#updates =
      offset < 0
        ? this.#updates.slice(offset)
        : this.#updates.filter((update) => update.update_id >= offset);
    this.allowedUpdates = decoded<string[]>(params.allowed_updates) ?? this.allowedUpdates;
    // Shorter than Telegram's wait: Hermes counts itself connected once a poll has returned.
    const waitMs = Math.min(Number(params.timeout ?? 0) * 1000, 500);
    if (this.#updates.length === 0 && waitMs > 0) {
      await new Promise<void>((done, fail) => {
        const wake = (error?: TelegramError) => {
          clearTimeout(timer);
          if (this.#wakePoll === wake) this.#wakePoll = undefined;
          if (error) fail(error);
          else done();
        };
        const timer = setTimeout(wake, waitMs);
        this.#wakePoll = wake;
        response.once("close", () => wake());
      });
    }
    if (waitMs > 0 && this.#emptyPollsDue > 0 && this.#updates.length > 0) {
      this.#emptyPollsDue -= 1;
      await sleep(Math.max(0, this.#lastReplyAtMs + READING_TIME_MS - performance.now()));
      return [];
    }
    return this.#updates.slice(0, Number(params.limit ?? 100));
  }
}
