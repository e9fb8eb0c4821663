import { createFakeHost, type FakeHost, type FakeHostOptions } from "@hermes/plugin-sdk/testing";
import { onTestFinished } from "vitest";
import plugin from "../src/index.ts";

export const origin = { platform: "telegram", chat_id: "1" };
export const turn = { session_id: "s1", turn_id: "t1" };

export function start(settings: object = {}, options: Partial<FakeHostOptions> = {}): FakeHost {
  const host = createFakeHost({
    plugins: [plugin],
    settings: { "decision-brief": settings },
    origin,
    ...options,
  });
  onTestFinished(() => host.close());
  return host;
}

/** The arguments that `clarify` would be called with. */
export async function clarify(host: FakeHost, args: Record<string, unknown>, ids: object = turn) {
  const verdict = await host.decide("pre_tool_call", { ...ids, tool_name: "clarify", args });
  if (verdict && verdict.action !== "modify") throw new Error("clarify was held");
  return { ...args, ...verdict?.args };
}

export async function shown(host: FakeHost, question: string, ids: object = turn) {
  return (await clarify(host, { question }, ids)).question;
}

export const form = (choices: string[] | null, answer: unknown, status = "answered") => ({
  responses: [{ question: "Q", choices_offered: choices, status, user_response: answer }],
  outcome: "submitted",
});

export const flat = (choices: string[] | null, answer: unknown) => ({
  question: "Q",
  choices_offered: choices,
  user_response: answer,
});

/** One whole `clarify` call that ends with `result`. */
export async function brief(host: FakeHost, result: unknown, fields: object = {}) {
  const args = { questions: [{ question: "Go on?" }] };
  await clarify(host, args, { ...turn, ...fields });
  await host.emit("post_tool_call", {
    ...turn,
    tool_name: "clarify",
    args,
    status: "ok",
    result: JSON.stringify(result),
    ...fields,
  });
}
