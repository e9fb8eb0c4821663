import { isRecord } from "@hermes/plugin-sdk";
import {
  type EmbeddedHost,
  errorForModel,
  resultForModel,
  SKILL_VIEW,
  type ToolDescription,
} from "@hermes/plugin-sdk/host";
import { jsonSchema, type Tool, type ToolSet } from "ai";
import { stopOnAbort, type Turns } from "./progress.ts";

type Execute = (input: unknown, call: { toolCallId: string; abortSignal?: AbortSignal }) => unknown;

/** The application's tools, and `skill_view`. The plugins' tools are there too, untyped. */
export type ToolsWithSkills<Tools extends ToolSet> = Tools & { skill_view: Tool };

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return isRecord(value) && Symbol.asyncIterator in value;
}

function wrapExecute(turns: Turns, name: string, tool: Tool, execute: Execute): Execute {
  const streams = Object.prototype.toString.call(tool.execute).includes("AsyncGenerator");
  const outputs = async function* (...[input, options]: Parameters<Execute>): AsyncGenerator {
    const turn = turns.forToolCall(options.toolCallId);
    const release = stopOnAbort(turn, options.abortSignal);
    try {
      // Hooks know arguments as an object, and a tool may take a bare value.
      const call = await turn.startTool(
        name,
        isRecord(input) ? input : { input },
        options.toolCallId,
      );
      let last: unknown;
      try {
        const result = execute(isRecord(input) ? call.args : call.args.input, options);
        for await (last of isAsyncIterable(result) ? result : [result]) yield last;
      } catch (error) {
        throw await errorForModel(call, error);
      }
      const shown = await resultForModel(call, last);
      if (Object.is(shown, last)) return;
      // `toModelOutput` counts on the tool's own shape, and an error is the one way past it.
      if (tool.toModelOutput && typeof shown === "string" && typeof last !== "string") {
        throw new Error(shown);
      }
      yield shown;
    } finally {
      release();
    }
  };
  if (streams) return outputs;
  // The AI SDK would show each output of a generator as a preliminary result.
  return async (input, options) => {
    let last: unknown;
    for await (const output of outputs(input, options)) last = output;
    return last;
  };
}

/** An AI SDK tool from a description in JSON Schema. `run` checks its own arguments. */
export function describedTool(
  { description, parameters }: ToolDescription,
  run: (args: unknown, callId: string) => Promise<unknown>,
): Tool {
  return {
    description,
    inputSchema: jsonSchema(parameters),
    execute: (args, { toolCallId }) => run(args, toolCallId),
  };
}

function pluginTool(turns: Turns, { name, description, parameters }: ToolDescription): Tool {
  return {
    description,
    inputSchema: jsonSchema(parameters),
    async execute(args, { toolCallId, abortSignal }) {
      const { status, text } = await turns
        .forToolCall(toolCallId)
        .pluginTool(name, args, abortSignal);
      return status === "ok" ? text : JSON.parse(text);
    },
  };
}

export function wrapTools<Tools extends ToolSet>(
  host: EmbeddedHost,
  turns: Turns,
  tools: Tools | undefined,
): ToolsWithSkills<Tools> {
  const offered = host.toolsFor(turns.origin).map((each) => [each.name, pluginTool(turns, each)]);
  const all: ToolSet = {
    ...Object.fromEntries(offered),
    [SKILL_VIEW.name]: describedTool(SKILL_VIEW, (args) => host.viewSkill(args)),
    ...tools,
  };
  const wrapped = Object.entries(all).map(([name, tool]) => {
    // The provider or the client runs such a tool, out of our sight.
    if (!tool.execute) return [name, tool];
    const execute = wrapExecute(turns, name, tool, tool.execute.bind(tool) as Execute);
    return [name, { ...tool, execute }];
  });
  return Object.fromEntries(wrapped);
}
