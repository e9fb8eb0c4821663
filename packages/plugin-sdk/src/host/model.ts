import { describeIssues, PluginError } from "../errors.ts";
import type { Model, ModelRequest } from "../services.ts";
import { withinTime } from "./clock.ts";
import type { HostModelRequest } from "./host.ts";
import { jsonSchemaOf } from "./json-schema.ts";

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
