import type { Call } from "../call.ts";
import { describeIssues, errorMessage, isPluginError, PluginError } from "../errors.ts";
import type { Origin } from "../origin.ts";
import { isNotAnOwner } from "../owners.ts";
import type { Plugin } from "../plugin.ts";
import { cutText } from "../text/plain.ts";
import { DEFAULT_TOOL_DEADLINE_MS } from "../tool.ts";
import { withinTime } from "./clock.ts";
import { jsonSchemaOf } from "./json-schema.ts";
import type { RunningPlugin } from "./running-plugin.ts";

const LONGEST_ERROR = 500;

/** A plugin's tool as plain data. `parameters` is a JSON Schema. */
export interface ToolManifest {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
  ownerOnly: boolean;
  webhooks: boolean;
  deadlineMs: number;
}

export interface PluginToolCall extends Call {
  /** Abort it when the turn is stopped. */
  signal?: AbortSignal | undefined;
}

export interface ToolResult {
  status: "ok" | "error";
  /** What the model reads. An error is `{"error": "…"}`, as with Hermes' own tools. */
  text: string;
}

export function toolsOf(plugins: readonly Plugin[]): ToolManifest[] {
  return plugins
    .flatMap(({ tools = {} }) => Object.entries(tools))
    .map(([name, tool]) => ({
      name,
      description: tool.description,
      parameters: jsonSchemaOf(tool.input),
      ownerOnly: tool.ownerOnly ?? false,
      webhooks: tool.webhooks ?? false,
      deadlineMs: tool.deadlineMs ?? DEFAULT_TOOL_DEADLINE_MS,
    }));
}

export function isWebhook({ platform }: Origin): boolean {
  return platform?.endsWith("webhook") ?? false;
}

export function toolError(message: string): ToolResult {
  return { status: "error", text: JSON.stringify({ error: cutText(message, LONGEST_ERROR, "…") }) };
}

function asText(result: unknown): string {
  return typeof result === "string" ? result : (JSON.stringify(result) ?? "Done.");
}

/** Runs a tool beside the plugin's events and other calls. It never rejects or outlasts the deadline. */
export async function runTool(
  running: RunningPlugin,
  name: string,
  args: unknown,
  call: PluginToolCall,
): Promise<ToolResult> {
  const tool = running.plugin.tools?.[name];
  const ctx = running.context(call);
  if (!tool || (isWebhook(ctx.origin) && !tool.webhooks)) {
    return toolError(`${name} is not available in this session. Go on without it.`);
  }
  const { deadlineMs = DEFAULT_TOOL_DEADLINE_MS } = tool;
  const deadline = ctx.now() + deadlineMs / 1000;
  const ending = new AbortController();
  const { signal } = ending;
  const stop = (): void => ending.abort(new PluginError("usage", "The turn was stopped."));
  const aborted = new Promise<never>((_, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
  });
  if (call.signal?.aborted) stop();
  call.signal?.addEventListener("abort", stop);

  async function answer(
    { input, ownerOnly, run } = tool as NonNullable<typeof tool>,
  ): Promise<string> {
    if (ownerOnly) await ctx.owners.require();
    const parsed = await running.enter(() => input.safeParseAsync(args ?? {}));
    if (!parsed.success) {
      const fault = describeIssues(parsed.error);
      throw new PluginError("usage", `Wrong arguments (${fault}). Correct them and call again.`);
    }
    await running.caughtUp();
    signal.throwIfAborted();
    return asText(
      await running.enter(() => run.call(tool, parsed.data, { ...ctx, signal, deadline })),
    );
  }

  try {
    const text = await withinTime(Promise.race([aborted, answer()]), deadlineMs, () => {
      const late = `it gave no answer within ${deadlineMs / 1000} s, and may or may not have acted`;
      ending.abort(new PluginError("timeout", late));
      throw signal.reason;
    });
    return { status: "ok", text };
  } catch (error) {
    if (isNotAnOwner(error) && call.origin?.is_joined) return toolError(errorMessage(error));
    if (isNotAnOwner(error)) return toolError(`Only an owner may use ${name}. Tell the user so.`);
    if (isPluginError(error, "usage")) return toolError(error.message);
    running.report(`the tool ${name}`, error);
    return toolError(`${name} failed: ${errorMessage(error)}`);
  } finally {
    call.signal?.removeEventListener("abort", stop);
  }
}
