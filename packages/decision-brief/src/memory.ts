import { perLoad } from "@hermes/plugin-sdk";
import { Probe } from "./probe.ts";
import { Turns } from "./turn.ts";

export const memoryOf = perLoad(() => ({ turns: new Turns(), probe: new Probe() }));
