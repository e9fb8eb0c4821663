import type { IncomingMessage, ServerResponse } from "node:http";
import { type Listener, listen, readFields, sendJson, urlOf } from "./http.ts";
import { type Reply, sendError, sendReply } from "./model-reply.ts";
import {
  type ModelRequest,
  parseRequest,
  type RequestKind,
  type TranscriptionRequest,
} from "./model-request.ts";
import { matches, type Pattern, waitFor } from "./wait.ts";

type Answer = string | Reply | undefined;
/** Returning nothing passes the request to the script set before it, and last to the default. */
export type Script<Request = ModelRequest> = (request: Request) => Answer | Promise<Answer>;

const DEFAULTS: Record<RequestKind, (request: ModelRequest) => Reply> = {
  turn: () => ({ text: "Mock reply." }),
  title: ({ system }) =>
    system.includes("JSON") ? { json: { title: "Mock chat" } } : { text: "Mock chat" },
  approval: () => ({ text: "ESCALATE" }),
  structured: () => ({ error: { status: 400, message: "No script answers structured calls" } }),
};

/** An OpenAI-compatible provider on loopback: chat completions and transcriptions. */
export class ModelMock {
  readonly name = "mock-model";
  readonly requests: ModelRequest[] = [];
  readonly transcriptions: TranscriptionRequest[] = [];
  /** The base URL, ending in `/v1`. */
  url = "";
  port = 0;
  /** Dollars a token, as `/models` lists them. */
  pricing?: { prompt: string; completion: string };

  #listener?: Listener;
  #scripts: { kind: RequestKind; script: Script }[] = [];
  #transcribe?: Script<TranscriptionRequest>;

  static async start(): Promise<ModelMock> {
    const mock = new ModelMock();
    const listener = await listen((request, response) => mock.#serve(request, response));
    mock.#listener = listener;
    mock.url = `${listener.url}/v1`;
    mock.port = listener.port;
    return mock;
  }

  async close(): Promise<void> {
    await this.#listener?.close();
  }

  /** Scripts one kind of request. The newest script is asked first. */
  on(kind: RequestKind, script: Script): void {
    this.#scripts.unshift({ kind, script });
  }

  /**
   * Scripts the turns whose last user message matches: the first step answers the message, the
   * second answers the first tool result, and so on. The last step repeats.
   */
  when(pattern: Pattern, ...steps: (string | Reply | Script)[]): void {
    this.on("turn", (request) => {
      if (!matches(request.userText, pattern)) return undefined;
      const step = steps[request.toolResults.length] ?? steps.at(-1);
      return typeof step === "function" ? step(request) : step;
    });
  }

  /** By default the transcript is the string given to the Telegram mock's `sendVoice`. */
  onTranscription(script: Script<TranscriptionRequest>): void {
    this.#transcribe = script;
  }

  /** Forgets the scripts. The record of requests stays. */
  reset(): void {
    this.#scripts = [];
    this.#transcribe = undefined;
  }

  /** Waits for a turn whose last user message matches, or for any request passing a test. */
  waitForRequest(match: Pattern | ((request: ModelRequest) => boolean)): Promise<ModelRequest> {
    const fits = (request: ModelRequest) =>
      typeof match === "function"
        ? match(request)
        : request.kind === "turn" && matches(request.userText, match);
    return waitFor(() => this.requests.find(fits), `a model request matching ${match}`);
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = urlOf(incoming).pathname;
    const fields = await readFields(incoming);
    if (path === "/v1/chat/completions") return this.#complete(parseRequest(fields), response);
    if (path === "/v1/audio/transcriptions") {
      return this.#hear(fields as unknown as TranscriptionRequest, response);
    }
    if (path !== "/v1/models") return sendError(response, { status: 404, message: "Not found" });
    const { name: id, pricing } = this;
    const data = [{ id, object: "model", owned_by: "mock", context_length: 128_000, pricing }];
    sendJson(response, 200, { object: "list", data });
  }

  async #complete(request: ModelRequest, response: ServerResponse): Promise<void> {
    this.requests.push(request);
    response.once("close", () => {
      request.aborted = !response.writableEnded;
    });
    let answer: Answer;
    for (const { kind, script } of [...this.#scripts]) {
      if (kind === request.kind) answer ??= await script(request);
    }
    await sendReply(request, toReply(answer ?? DEFAULTS[request.kind](request)), response);
  }

  async #hear(request: TranscriptionRequest, response: ServerResponse): Promise<void> {
    this.transcriptions.push(request);
    const spoken = request.file.bytes.toString().replace(/^OggS/, "");
    const { text = "", error } = toReply((await this.#transcribe?.(request)) ?? spoken);
    if (error) return sendError(response, error);
    if (request.response_format !== "text") return sendJson(response, 200, { text });
    response.writeHead(200, { "content-type": "text/plain; charset=utf-8" }).end(text);
  }
}

const toReply = (answer: string | Reply): Reply =>
  typeof answer === "string" ? { text: answer } : answer;

/** A reply that calls one tool. */
export const callTool = (name: string, args: unknown): Reply => ({ toolCalls: [{ name, args }] });
