import type { Upload } from "./http.ts";

/** `title` and `approval` are Hermes' own side calls; `structured` asks for JSON without tools. */
export type RequestKind = "turn" | "title" | "approval" | "structured";

export interface Usage {
  /** Includes the cached tokens. */
  promptTokens: number;
  /** Includes the reasoning tokens. */
  completionTokens: number;
  cachedTokens: number;
  reasoningTokens: number;
  /** In dollars, as OpenRouter reports it. */
  cost?: number;
}

export interface ModelRequest {
  kind: RequestKind;
  body: Record<string, unknown>;
  model: string;
  stream: boolean;
  messages: { role: string; text: string }[];
  system: string;
  /** The last user message. */
  userText: string;
  /** The names of the tools offered. */
  tools: string[];
  /** Results of the tools called since the last user message. */
  toolResults: { name: string; text: string }[];
  /** What was served, set as it happens. `usage` stays absent if none reached the client. */
  status?: number;
  usage?: Usage;
  /** The client hung up before the answer ended. */
  aborted: boolean;
}

export interface TranscriptionRequest {
  file: Upload;
  model?: string;
  prompt?: string;
  language?: string;
  response_format?: string;
}

interface WireMessage {
  role: string;
  content?: string | { text?: string }[] | null;
  tool_call_id?: string;
  tool_calls?: { id: string; function: { name: string } }[];
}

const textOf = ({ content }: WireMessage): string =>
  Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : (content ?? "");

export function parseRequest(body: Record<string, unknown>): ModelRequest {
  const wire = (body.messages ?? []) as WireMessage[];
  const messages = wire.map((message) => ({ role: message.role, text: textOf(message) }));
  const system = messages
    .filter(({ role }) => role === "system" || role === "developer")
    .map(({ text }) => text)
    .join("\n");
  const lastUser = wire.findLastIndex(({ role }) => role === "user");
  const calls = wire.flatMap((message) => message.tool_calls ?? []);
  const toolResults = wire
    .slice(lastUser + 1)
    .filter(({ role }) => role === "tool")
    .map((message) => ({
      name: calls.find(({ id }) => id === message.tool_call_id)?.function.name ?? "",
      text: textOf(message),
    }));
  const offered = (body.tools ?? []) as { function: { name: string } }[];
  return {
    kind: offered.length > 0 ? "turn" : kindOf(system, body),
    body,
    model: String(body.model),
    stream: body.stream === true,
    messages,
    system,
    userText: messages[lastUser]?.text ?? "",
    tools: offered.map((tool) => tool.function.name),
    toolResults,
    aborted: false,
  };
}

function kindOf(system: string, body: Record<string, unknown>): RequestKind {
  if (/^(You name chat sessions|Generate a short, descriptive title)/.test(system)) return "title";
  if (system.startsWith("You are a security reviewer")) return "approval";
  return body.response_format ? "structured" : "turn";
}
