import type * as z from "@hermes/plugin-sdk/zod";
import { describeIssues, PluginError } from "../errors.ts";
import { withinTime } from "../host/clock.ts";
import { jsonSchemaOf } from "../host/json-schema.ts";
import type { Caller, Service } from "./service.ts";

export interface ModelRequest {
  instructions: string;
  /** The material to work on. It travels as the user's message, never in the system prompt. */
  input: string;
  maxTokens?: number;
  /** Lower is steadier. A wish: Hermes passes it to models that take one, and other hosts may not. */
  temperature?: number;
  /** Default 30. */
  timeoutSeconds?: number;
  /** A short label for the host's logs. */
  purpose?: string;
}

/** One call to the user's own model, without tools or retries. */
export interface Model {
  text(request: ModelRequest): Promise<string>;
  /** Rejects with `invalid_reply` unless the answer is JSON that fits `schema`. */
  json<T>(request: ModelRequest & { schema: z.ZodType<T> }): Promise<T>;
}

export interface HostModelRequest extends ModelRequest {
  timeoutSeconds: number;
  /** Present when the answer must be JSON. The dispatcher parses and checks it. */
  jsonSchema?: Record<string, unknown>;
}

export type HostModel = (request: HostModelRequest, caller: Caller) => Promise<string>;

const DEFAULT_TIMEOUT_SECONDS = 30;
const LONGEST_JSON_CHARS = 4_000_000;

function parseJson(reply: string): unknown {
  if (reply.length > LONGEST_JSON_CHARS)
    throw new PluginError("invalid_reply", "the model's answer was over 4,000,000 characters");
  const text = reply.trim();
  const fenced = text.startsWith("```") && text.endsWith("```");
  try {
    return JSON.parse(fenced ? text.slice(3, -3).replace(/^json/i, "") : text);
  } catch {
    throw new PluginError("invalid_reply", "the model's answer was not JSON");
  }
}

/** Gives plugins a time limit and checked JSON on top of a host's plain model call. */
export function createModel(complete: (request: HostModelRequest) => Promise<string>): Model {
  const ask = (request: ModelRequest & Pick<HostModelRequest, "jsonSchema">): Promise<string> => {
    const { timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = request;
    return withinTime(complete({ ...request, timeoutSeconds }), timeoutSeconds * 1000, () => {
      throw new PluginError("timeout", `the model did not answer within ${timeoutSeconds} s`);
    });
  };
  return {
    text: ask,
    async json({ schema, ...request }) {
      const parsed = schema.safeParse(
        parseJson(await ask({ ...request, jsonSchema: jsonSchemaOf(schema) })),
      );
      if (parsed.success) return parsed.data;
      throw new PluginError(
        "invalid_reply",
        `the model's answer had the wrong shape: ${describeIssues(parsed.error)}`,
      );
    },
  };
}

export const modelService: Service<{ model: Model }, HostModel> = {
  may: "call your model",
  lend: ({ supplied, caller, lacking }) => ({
    model: createModel((request) => supplied?.(request, caller) ?? Promise.reject(lacking())),
  }),
  overWire: (request) => (asked, caller) => request("model", asked, caller),
};

/** Text, a value to send as JSON, an error to throw, or a function of the request giving one of those. */
export type ScriptedAnswer = string | object | ((request: HostModelRequest) => unknown);

export function fakeModel(requests: HostModelRequest[], answers: ScriptedAnswer[]): HostModel {
  return async (request) => {
    requests.push(request);
    const scripted = answers.shift();
    if (scripted === undefined)
      throw new Error("the fake model has no answer left; call answerWith first");
    const answer = typeof scripted === "function" ? await scripted(request) : scripted;
    if (answer instanceof Error) throw answer;
    return typeof answer === "string" ? answer : JSON.stringify(answer);
  };
}
