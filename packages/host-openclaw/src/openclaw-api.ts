// The part of OpenClaw's plugin interface that is used here, so that it need not be a dependency.
import type { TokenCounts } from "@hermes/plugin-sdk/host";

/** What a hook is told of its run. Each hook gets a different part. */
export interface RunContext {
  runId?: string;
  sessionKey?: string;
  sessionId?: string;
  modelId?: string;
  modelProviderId?: string;
  trigger?: string;
  jobId?: string;
  channel?: string;
  chatId?: string;
  senderId?: string;
}

export interface StoredMessage {
  role: string;
  content?: string | { type: string; text?: string }[];
  provider?: string;
  responseModel?: string;
  usage?: TokenCounts & { reasoningTokens?: number; cost?: { total?: number } };
  stopReason?: string;
  errorMessage?: string;
  errorCode?: string | number;
  errorType?: string;
}

interface ToolEvent {
  toolName: string;
  params: Record<string, unknown>;
  toolCallId?: string;
}

export interface ToolOutput {
  content: { type: string; text?: string }[];
  details?: { status?: unknown };
  /** Ends the run, if every result of the step says so. */
  terminate?: boolean;
}

export interface ToolResultEvent {
  toolName: string;
  toolCallId: string;
  isError?: boolean;
  result: ToolOutput;
}

export interface ToolContext extends RunContext {
  messageChannel?: string;
  requesterSenderId?: string;
}

export interface Hooks {
  before_agent_reply: { cleanedBody: string };
  before_agent_run: object;
  reply_payload_sending: { payload: object; runId?: string; sessionKey?: string };
  message_received: { content: string; senderId?: string };
  before_prompt_build: { prompt: string; currentUserMessage?: string; messages: StoredMessage[] };
  model_call_started: RunContext & { provider: string; model: string; api?: string };
  model_call_ended: { runId: string; outcome: string; failureKind?: string };
  before_message_write: { message: StoredMessage };
  before_tool_call: ToolEvent;
  after_tool_call: ToolEvent & { result?: unknown; error?: string };
}

export interface AgentEvent extends RunContext {
  runId: string;
  stream: string;
  data: {
    phase?: string;
    delta?: string;
    aborted?: boolean;
    stopReason?: string;
    toolCallId?: string;
    errorObservation?: { failoverReason?: string };
    terminalReply?: { text?: string };
  };
}

export interface Completer {
  complete(request: {
    messages: { role: "user"; content: string }[];
    systemPrompt: string;
    maxTokens?: number | undefined;
    purpose?: string | undefined;
    signal: AbortSignal;
  }): Promise<{
    text: string;
    provider: string;
    model: string;
    stopReason?: string;
    usage: Partial<
      Record<`${"input" | "output" | "cacheRead" | "cacheWrite"}Tokens` | "costUsd", number>
    >;
  }>;
}

export interface CommandContext extends RunContext {
  args?: string;
  to?: string;
  runtimeContext?: { llm?: Completer };
}

export interface OpenClawApi {
  config: unknown;
  rootDir?: string;
  logger: Partial<Record<"debug" | "info" | "warn" | "error", (message: string) => void>>;
  runtime: {
    llm: Completer;
    agent: { resolveAgentWorkspaceDir(config: unknown, agentId: string): string };
    state: { resolveStateDir(): string };
  };
  agent: {
    events: {
      registerAgentEventSubscription(subscription: {
        id: string;
        streams: string[];
        handle(event: AgentEvent): void;
      }): void;
    };
  };
  on<Name extends keyof Hooks>(
    name: Name,
    handler: (event: Hooks[Name], ctx: RunContext & { channelId?: string }) => unknown,
  ): void;
  registerService(service: { id: string; start(): Promise<void>; stop(): Promise<void> }): void;
  registerCommand(command: {
    name: string;
    description: string;
    acceptsArgs: boolean;
    requireAuth: boolean;
    handler(ctx: CommandContext): Promise<{ text: string }>;
  }): void;
  registerTool(factory: (ctx: ToolContext) => object | null, options: { name: string }): void;
  registerAgentToolResultMiddleware?(
    handler: (event: ToolResultEvent, ctx: RunContext) => unknown,
    options: { runtimes: string[] },
  ): void;
}
