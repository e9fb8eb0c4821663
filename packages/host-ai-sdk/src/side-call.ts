import { randomUUID } from "node:crypto";
import { PluginError } from "@hermes/plugin-sdk";
import {
  type Caller,
  type Dispatcher,
  type HostModelRequest,
  startTiming,
} from "@hermes/plugin-sdk/host";
import {
  type CallOptions,
  checkModel,
  describeEnding,
  describeFailure,
  describeModel,
  type ProviderModel,
  textOf,
} from "./provider.ts";

function toCallOptions(request: HostModelRequest): CallOptions {
  const { instructions, input, jsonSchema: schema, maxTokens, timeoutSeconds } = request;
  // Many endpoints accept "answer in JSON" but no schema, so the schema is in the words too.
  const shape = schema
    ? `\n\nAnswer with JSON that fits this schema:\n${JSON.stringify(schema)}`
    : "";
  return {
    prompt: [
      { role: "system", content: instructions + shape },
      { role: "user", content: [{ type: "text", text: input }] },
    ],
    responseFormat: schema && { type: "json", schema },
    maxOutputTokens: maxTokens,
    abortSignal: AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000)),
  };
}

/** The `model` service on an AI SDK model: one call, reported through the auxiliary hooks. */
export async function callModel(
  dispatcher: Dispatcher,
  given: ProviderModel,
  request: HostModelRequest,
  { plugin, origin }: Caller,
): Promise<string> {
  const model = checkModel(given);
  const timing = startTiming();
  const fields = {
    aux_task: plugin,
    api_request_id: randomUUID(),
    session_id: origin.session_id,
    platform: origin.platform,
    ...describeModel(model),
    started_at: timing.started_at,
    retry_count: 0,
    streaming: false,
  };
  const ended = (outcome: object): void =>
    dispatcher.emit("post_auxiliary_call", { ...fields, ...timing.read(), ...outcome }, { origin });
  dispatcher.emit("pre_auxiliary_call", { ...fields, max_tokens: request.maxTokens }, { origin });
  try {
    const result = await model.doGenerate(toCallOptions(request));
    ended({ ...describeEnding(result), response_model: result.response?.modelId });
    return textOf(result.content);
  } catch (cause) {
    const { error, retryable, reason } = describeFailure(cause);
    ended({ error: error.message, error_type: error.type });
    const lasting = retryable === false ? "refused" : "unavailable";
    const code = reason === "timeout" ? "timeout" : lasting;
    throw new PluginError(code, `the model call failed: ${error.message}`, { cause });
  }
}
