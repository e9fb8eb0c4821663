import { isRecord, PluginError } from "@hermes/plugin-sdk";
import { endpointOf, failureReason } from "@hermes/plugin-sdk/host";
import { APICallError, wrapLanguageModel } from "ai";

// Derived from `ai` itself, so that they fit whichever major version is installed.
/** A model object from a provider package. */
export type ProviderModel = Parameters<typeof wrapLanguageModel>[0]["model"];
export type WrappedModel = ReturnType<typeof wrapLanguageModel>;
export type CallOptions = Parameters<WrappedModel["doStream"]>[0];
export type Prompt = CallOptions["prompt"];
export type Generated = Awaited<ReturnType<WrappedModel["doGenerate"]>>;
export type Streamed = Awaited<ReturnType<WrappedModel["doStream"]>>;
export type StreamPart = Streamed["stream"] extends ReadableStream<infer Part> ? Part : never;

/** The model in the interface of the installed `ai`. */
export function checkModel(model: ProviderModel): WrappedModel {
  if (!isRecord(model) || typeof model.doStream !== "function") {
    throw new PluginError(
      "usage",
      'pass a model object from a provider, such as gateway("vendor/name"), instead of its name',
    );
  }
  const wrapped = wrapLanguageModel({ model, middleware: [] });
  if (String(wrapped.specificationVersion) !== "v2") return wrapped;
  throw new PluginError(
    "usage",
    `${model.provider} was made for ai 5; update that provider package to match your ai`,
  );
}

/** Where provider packages keep their address. No interface promises it. */
interface Configured {
  config?: { baseURL?: unknown; url?(request: { path: string; modelId: string }): unknown };
}

function baseUrlOf(model: WrappedModel): string | undefined {
  const { config } = model as Configured;
  try {
    return endpointOf(config?.baseURL ?? config?.url?.({ path: "", modelId: model.modelId }));
  } catch {
    return undefined;
  }
}

/** A model in the fields of the request hooks. `openai.chat` is Hermes' `openai`. */
export function describeModel(model: WrappedModel): Record<string, unknown> {
  const [provider] = model.provider.split(".", 1);
  return { model: model.modelId, provider, base_url: baseUrlOf(model) };
}

export function textOf(content: string | readonly { type: string }[]): string {
  if (typeof content === "string") return content;
  return content.map((part) => (part.type === "text" && "text" in part ? part.text : "")).join("");
}

function toUsage({ inputTokens, outputTokens }: Generated["usage"]): object | undefined {
  const { total, noCache, cacheRead, cacheWrite } = inputTokens;
  if (total === undefined && outputTokens.total === undefined) return undefined;
  const known = total !== undefined;
  return {
    input_tokens: noCache ?? (known ? total - (cacheRead ?? 0) - (cacheWrite ?? 0) : undefined),
    output_tokens: outputTokens.total,
    cache_read_tokens: cacheRead,
    cache_write_tokens: cacheWrite,
    reasoning_tokens: outputTokens.reasoning,
    request_count: 1,
    prompt_tokens: total,
    total_tokens:
      known && outputTokens.total !== undefined ? total + outputTokens.total : undefined,
  };
}

export type Ending = Pick<Generated, "usage" | "finishReason" | "providerMetadata">;

/** OpenRouter and Vercel's gateway say what a call cost. */
function costOf({
  usage,
  providerMetadata: { gateway, openrouter } = {},
}: Ending): number | undefined {
  const billed = openrouter?.usage ?? usage.raw;
  const cost = Number(gateway?.cost ?? (isRecord(billed) ? billed.cost : undefined));
  return cost > 0 ? cost : undefined;
}

/** How a call ended, in the fields of `post_api_request`. */
export function describeEnding(ending: Ending): Record<string, unknown> {
  const { usage, finishReason } = ending;
  return {
    usage: toUsage(usage),
    cost_usd: costOf(ending),
    finish_reason: finishReason.unified.replaceAll("-", "_"),
  };
}

export function isTimeout(error: unknown): boolean {
  return isRecord(error) && error.name === "TimeoutError";
}

export interface Failure {
  error: { type: string | undefined; message: string };
  status_code: number | undefined;
  retryable: boolean | undefined;
  reason: string;
}

/** A failure in the fields of `api_request_error`. An error inside a stream can be any value. */
export function describeFailure(error: unknown): Failure {
  const { name, message: given } = isRecord(error) ? error : { name: undefined, message: error };
  const message = typeof given === "string" ? given : "the provider reported an error";
  const call = APICallError.isInstance(error) ? error : undefined;
  return {
    error: { type: typeof name === "string" ? name : undefined, message },
    status_code: call?.statusCode,
    retryable: call?.isRetryable,
    reason: isTimeout(error) ? "timeout" : failureReason(call?.statusCode, message),
  };
}
