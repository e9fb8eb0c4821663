export * from "../../mocks/index.ts";
export { type Build, builds, needs } from "./builds.ts";
export { Hermes, type HermesOptions, useHermes } from "./hermes.ts";
export { addPlugins, type Home } from "./home.ts";
export { isRunning, type RunResult, repository, run, succeeded } from "./process.ts";
export { withClassicCli, withTui } from "./terminal.ts";
