import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { callModel, describedTool, type ProviderModel, withinTurn } from "@hermes/host-ai-sdk";
import { PluginError } from "@hermes/plugin-sdk";
import { streamText, type ToolSet } from "ai";
import { Bot } from "node-telegram-bot-api";
import { attach, type TelegramHost } from "../attach.ts";
import { type AgentRequest, checkAllowList, type TelegramOptions } from "../options.ts";
import { transcribe } from "./transcribe.ts";

const MOST_STEPS = 12;
const INSTRUCTIONS =
  "You are a personal assistant in a Telegram chat. Answer briefly, in the user's language, in plain Markdown. A message in double quotes may be the transcript of a voice note.";

type Supplied = "agent" | "transcribe" | "model" | "labels" | "firesModelHooks" | "commands";

export interface AssistantOptions extends Omit<TelegramOptions, Supplied> {
  /** The bot's token, from @BotFather. */
  token: string;
  /** Another Bot API server. */
  apiRoot?: string | undefined;
  /** The model's name at the endpoint. */
  model: string;
  /** The endpoint's base URL, which usually ends in `/v1`. */
  modelUrl: string;
  apiKey?: string | undefined;
  /** Default: `modelUrl`. */
  speechUrl?: string | undefined;
  /** Default `whisper-1`. */
  speechModel?: string | undefined;
  /** Default: `apiKey`, but only if there is no `speechUrl`. */
  speechApiKey?: string | undefined;
  /** Replaces the system prompt's opening. */
  instructions?: string | undefined;
  /** AI SDK tools to offer beside `skill_view` and `clarify`. */
  tools?: ToolSet;
}

/** The value is not repeated in the error, because a URL can hold a key. */
function checkUrl(value: string, what: string): string {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search) {
    return url.href.replace(/\/+$/, "");
  }
  throw new PluginError(
    "usage",
    `${what} must start with http:// or https://, and hold no query or credentials`,
  );
}

async function converse(
  model: ProviderModel,
  { instructions = INSTRUCTIONS, tools: own }: AssistantOptions,
  { text, history, tools, turn, host, signal }: AgentRequest,
): Promise<string> {
  const wrap = withinTurn(host, turn);
  const errors: unknown[] = [];
  const result = streamText({
    model: wrap.model(model),
    tools: { ...wrap.tools(own), clarify: describedTool(tools.clarify, tools.clarify.run) },
    system: `${instructions}\n\nToday is ${new Date().toDateString()}.`,
    messages: [...history, { role: "user", content: text }],
    stopWhen: ({ steps }) => steps.length >= MOST_STEPS,
    abortSignal: signal,
    onError: ({ error }) => void errors.push(error),
  });
  await result.consumeStream({ onError: (error) => errors.push(error) });
  if (errors.length > 0) throw errors[0];
  const steps = await result.steps;
  if (steps.length >= MOST_STEPS && steps.at(-1)?.toolCalls.length) {
    throw new Error(`the model was still calling tools after ${MOST_STEPS} steps`);
  }
  return steps.findLast((step) => step.text.trim() !== "")?.text ?? "";
}

/** A whole assistant on an OpenAI-compatible endpoint. Call `run` on the result. */
export function createAssistant(options: AssistantOptions): TelegramHost {
  const { model: name, apiKey, speechUrl, speechModel = "whisper-1", apiRoot } = options;
  checkAllowList(options.allow);
  const token = options.token?.trim() ?? "";
  if (!/^\d+:[\w-]+$/.test(token)) {
    throw new PluginError(
      "usage",
      "the bot token is missing or malformed; copy it from @BotFather, digits and colon included",
    );
  }
  if (!name) throw new PluginError("usage", "name the model that the endpoint should use");
  const baseURL = checkUrl(options.modelUrl, "the model's URL");
  const speech = {
    url: speechUrl ? checkUrl(speechUrl, "the speech URL") : baseURL,
    model: speechModel,
    apiKey: options.speechApiKey ?? (speechUrl ? undefined : apiKey),
  };
  const model = createOpenAICompatible({ name: "custom", baseURL, apiKey, includeUsage: true })(
    name,
  );
  // The host does the waiting and retrying.
  const bot = new Bot(token, {
    apiRoot: apiRoot === undefined ? undefined : checkUrl(apiRoot, "the API root"),
    maxRetries: 0,
    timeoutMs: 30_000,
  });
  return attach(bot, {
    ...options,
    agent: (request) => converse(model, options, request),
    model: (request, caller, host) => callModel(host.dispatcher, model, request, caller),
    transcribe: (request) => transcribe(speech, request),
    labels: { model: name, speechProvider: "openai", speechModel },
    firesModelHooks: true,
  });
}
