import type { LogEntry } from "@hermes/host-hermes/logs";
import type { Plugin } from "@hermes/plugin-sdk";

export type Tracer = (level: LogEntry["level"], message: string) => void;

function shown(value: unknown): string {
  try {
    return JSON.stringify(value) ?? "nothing";
  } catch {
    return "(not JSON)";
  }
}

function mapValues<T>(
  record: Readonly<Record<string, T>> | undefined,
  change: (value: T, key: string) => T,
): Record<string, T> | undefined {
  const entries = Object.entries(record ?? {}).map(([key, value]) => [key, change(value, key)]);
  return record && Object.fromEntries(entries);
}

/** The same plugin, telling `trace` what each handler is given and what it answers. */
export function traced(plugin: Plugin, trace: Tracer): Plugin {
  async function answer<T>(
    level: "verdict" | "result",
    name: string,
    input: unknown,
    run: () => T | Promise<T>,
  ): Promise<T> {
    trace("event", `${name} ${shown(input)}`);
    const result = await run();
    trace(level, `${name} ${level === "verdict" && result == null ? "passes" : shown(result)}`);
    return result;
  }
  return {
    ...plugin,
    observers: plugin.observers.map((observer) => ({
      ...observer,
      handle(event, ctx) {
        trace("event", `${observer.hook} ${shown(event)}`);
        return observer.handle(event, ctx);
      },
    })),
    decisions: plugin.decisions.map((decision) => ({
      ...decision,
      handle: (event, ctx) =>
        answer("verdict", decision.hook, event, () => decision.handle(event, ctx)),
    })),
    commands: mapValues(plugin.commands, (command, name) => ({
      ...command,
      run: (args, ctx) => answer("result", `/${name}`, args, () => command.run(args, ctx)),
    })),
    tools: mapValues(plugin.tools, (tool, name) => ({
      ...tool,
      run: (input, ctx) => answer("result", `tool ${name}`, input, () => tool.run(input, ctx)),
    })),
    schedules: mapValues(plugin.schedules, (schedule, name) => ({
      ...schedule,
      run: (ctx) => answer("result", `schedule ${name}`, { due: ctx.due }, () => schedule.run(ctx)),
    })),
  };
}
