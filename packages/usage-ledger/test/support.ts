import { createFakeHost, type FakeHost, type FakeHostOptions } from "@hermes/plugin-sdk/testing";
import { onTestFinished } from "vitest";
import plugin from "../src/index.ts";

export const chat = { platform: "telegram", chat_id: "1", chat_type: "dm" };

/** A dollar for each million tokens of the model `own`. */
export const prices = [{ model: "own", input: 1, output: 1 }];

export function start(settings: object = {}, options: Partial<FakeHostOptions> = {}): FakeHost {
  const host = createFakeHost({
    plugins: [plugin],
    settings: { "usage-ledger": settings },
    origin: chat,
    ...options,
  });
  onTestFinished(() => host.close());
  return host;
}

let requests = 0;

export function call(fields: object = {}) {
  return {
    session_id: "s1",
    turn_id: "t1",
    api_request_id: `request-${++requests}`,
    platform: "telegram",
    provider: "openai",
    model: "gpt-4o",
    usage: { input_tokens: 1000, output_tokens: 100 },
    ...fields,
  };
}

export const costing = (dollars: number, fields: object = {}) =>
  call({ provider: "custom", model: "own", usage: { input_tokens: dollars * 1e6 }, ...fields });

export async function spend(host: FakeHost, args = "", origin: object = chat) {
  return JSON.parse(await host.command(`/spend ${args}`, { format: "json", origin }));
}
