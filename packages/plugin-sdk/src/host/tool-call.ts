import { errorMessage } from "../errors.ts";

/** A tool call that the plugins let through. Report its end once. */
export interface ToolCall {
  /** With the plugins' changes. */
  args: Record<string, unknown>;
  succeeded(result: unknown): void;
  failed(error: unknown): void;
  /** It waited for a person for an unknown time, so no duration is reported. */
  waited(): void;
}

/** One whose result the plugins may still replace. Report its end first. */
export interface StartedToolCall extends ToolCall {
  /** Fires `transform_tool_result`. Returns the text for the model, or nothing if it stands. */
  transform(text: string): Promise<string | undefined>;
}

export function asJson(result: unknown): string | undefined {
  try {
    return typeof result === "string" ? result : JSON.stringify(result);
  } catch {
    return undefined;
  }
}

/** Ends a call, and returns what the model may read. A value stays one while its text is JSON. */
export async function resultForModel(call: StartedToolCall, result: unknown): Promise<unknown> {
  call.succeeded(result);
  const text = await call.transform(asJson(result) ?? "");
  if (text === undefined) return result;
  try {
    return typeof result === "string" ? text : JSON.parse(text);
  } catch {
    return text;
  }
}

/** Ends a call that threw, and returns what to throw on. */
export async function errorForModel(call: StartedToolCall, error: unknown): Promise<unknown> {
  call.failed(error);
  const said = error instanceof Error ? undefined : asJson(error);
  const text = await call.transform(said ?? errorMessage(error));
  return text === undefined ? error : new Error(text);
}
