// The part of Pi's extension interface that is used here, so that Pi need not be a dependency.
import type { TokenCounts } from "@hermes/plugin-sdk/host";

export interface Part {
  type: string;
  text?: string;
}

export interface Message {
  role: string;
  content?: string | Part[];
  responseModel?: string;
  usage?: TokenCounts & { cost?: { total?: number } };
  stopReason?: string;
  errorMessage?: string;
}

export interface PiModel {
  id: string;
  provider: string;
  api: string;
  baseUrl?: string;
}

export interface PiContext {
  cwd: string;
  hasUI: boolean;
  model: PiModel | undefined;
  signal: AbortSignal | undefined;
  isIdle(): boolean;
  abort(): void;
  sessionManager: { getSessionId(): string };
  modelRegistry: { complete(model: PiModel, context: object, options: object): Promise<Message> };
  ui: {
    notify(message: string, type?: "info" | "warning" | "error"): void;
    confirm(title: string, message: string, options?: { signal?: AbortSignal }): Promise<boolean>;
  };
}

export interface PiEvents {
  session_start: object;
  session_before_switch: { reason: string };
  session_shutdown: object;
  before_agent_start: {
    systemPromptOptions: { sections: Record<string, string>; selectedTools: string[] };
  };
  context: { messages: Message[] };
  after_provider_response: { status: number };
  message_update: { assistantMessageEvent: { type: string; delta?: string } };
  message_end: { message: Message };
  tool_call: { toolName: string; toolCallId: string; input: Record<string, unknown> };
  tool_result: { toolName: string; toolCallId: string; content: Part[]; isError: boolean };
  tool_execution_end: {
    toolName: string;
    toolCallId: string;
    result?: Pick<Message, "content">;
    isError: boolean;
  };
  cache_warming_decision: object;
  agent_settled: { aborted: boolean };
}

export interface PiApi {
  on<Name extends keyof PiEvents>(
    name: Name,
    handler: (event: PiEvents[Name], ctx: PiContext) => unknown,
  ): unknown;
  registerCommand(
    name: string,
    command: { description: string; handler(args: string, ctx: PiContext): Promise<void> },
  ): void;
  registerTool(tool: {
    name: string;
    label: string;
    description: string;
    parameters: object;
    execute(
      callId: string,
      args: unknown,
      signal?: AbortSignal,
    ): Promise<{ content: Part[]; details: unknown }>;
  }): void;
  getCommands(): { name: string; source: string; sourceInfo: { path: string; origin: string } }[];
}
