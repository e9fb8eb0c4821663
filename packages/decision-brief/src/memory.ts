import type { BaseContext } from "@hermes/plugin-sdk";
import { Probe } from "./probe.ts";
import { Turns } from "./turn.ts";

interface Memory {
  turns: Turns;
  probe: Probe;
}

// Each load of the plugin has its own settings object, so profiles that share a process share nothing.
const memories = new WeakMap<object, Memory>();

export function memoryOf({ settings }: BaseContext & { settings: object }): Memory {
  const memory = memories.get(settings) ?? { turns: new Turns(), probe: new Probe() };
  memories.set(settings, memory);
  return memory;
}
