export type { HostDriver, HostSetup, TurnOutcome, TurnScript } from "./driver.ts";
export { probe as default } from "./probe.ts";
export { type ConformanceOptions, type ConformanceSuite, conformanceSuite } from "./suite.ts";
