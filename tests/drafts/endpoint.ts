// An OpenAI-compatible endpoint as a host's model. Requests have the shape that Hermes gives them.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { HostModelRequest } from "@hermes/plugin-sdk/host";

export interface Endpoint {
  /** Ends in `/v1`. */
  url: string;
  name: string | undefined;
  key: string | undefined;
  /** A folder in which answers are kept, so that an unchanged request is not made again. */
  cache: string | undefined;
}

function bodyOf({
  instructions,
  input,
  jsonSchema,
  maxTokens,
  temperature,
}: HostModelRequest): object {
  const limits = { max_tokens: maxTokens, temperature };
  const messages = (system: string, content: unknown): object[] => [
    { role: "system", content: system },
    { role: "user", content },
  ];
  if (!jsonSchema) return { ...limits, messages: messages(instructions, input) };
  const parts = [`${instructions}\n\nJSON schema:\n${JSON.stringify(jsonSchema)}`, input];
  return {
    ...limits,
    messages: messages(
      "Answer with one JSON object of the requested shape, without prose or fences.",
      parts.map((part) => ({ type: "text", text: part })),
    ),
    response_format: {
      type: "json_schema",
      json_schema: { name: "answer", schema: jsonSchema, strict: false },
    },
  };
}

// Not fetch, which gives up on an answer after five minutes: a busy CPU can take longer.
function post({ url, key }: Endpoint, body: string): Promise<string> {
  const headers = {
    "content-type": "application/json",
    ...(key && { authorization: `Bearer ${key}` }),
  };
  const request = url.startsWith("https:") ? httpsRequest : httpRequest;
  return new Promise((resolve, reject) => {
    request(
      `${url.replace(/\/$/, "")}/chat/completions`,
      { method: "POST", headers, agent: false },
      (reply) =>
        text(reply).then((answer) => {
          if (reply.statusCode === 200) resolve(answer);
          else reject(new Error(`MODEL_URL answered ${reply.statusCode}: ${answer.slice(0, 300)}`));
        }, reject),
    )
      .on("error", reject)
      .end(body);
  });
}

export async function complete(endpoint: Endpoint, request: HostModelRequest): Promise<string> {
  const { url, name, cache } = endpoint;
  const body = JSON.stringify({ model: name, ...bodyOf(request) });
  const file =
    cache &&
    join(
      cache,
      createHash("sha256")
        .update(url + body)
        .digest("hex"),
    );
  if (file && existsSync(file)) return readFileSync(file, "utf8");
  const answer: string = JSON.parse(await post(endpoint, body)).choices[0].message.content ?? "";
  if (cache && file) {
    mkdirSync(cache, { recursive: true });
    writeFileSync(file, answer);
  }
  return answer;
}
