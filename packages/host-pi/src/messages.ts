import { endpointOf, type ModelAnswer, type ModelCallFacts } from "@hermes/plugin-sdk/host";
import type { Message, Part, PiModel } from "./pi-api.ts";

const partsOf = ({ content = [] }: Pick<Message, "content">): Part[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : content;

export function textOf(message: Pick<Message, "content">): string {
  return partsOf(message)
    .map(({ type, text = "" }) => (type === "text" ? text : ""))
    .join("");
}

export function withText<Whole extends Pick<Message, "content">>(
  message: Whole,
  text: string,
): Whole {
  const others = partsOf(message).filter(({ type }) => type !== "text");
  return { ...message, content: [...others, { type: "text", text }] };
}

export function withMoreText(message: Message, text: string): Message {
  return { ...message, content: [...partsOf(message), { type: "text", text }] };
}

export function callsTools(message: Message): boolean {
  return partsOf(message).some(({ type }) => type === "toolCall");
}

export function describeModel(
  model: PiModel | undefined,
): Omit<ModelCallFacts, "step" | "retry_count"> {
  const base_url = endpointOf(model?.baseUrl);
  return { model: model?.id, provider: model?.provider, api_mode: model?.api, base_url };
}

export function toAnswer(message: Message): ModelAnswer {
  const { usage, stopReason, responseModel } = message;
  const finish_reason = stopReason === "toolUse" ? "tool_calls" : stopReason;
  return {
    text: textOf(message),
    tokens: usage,
    cost_usd: usage?.cost?.total,
    finish_reason,
    response_model: responseModel,
  };
}
