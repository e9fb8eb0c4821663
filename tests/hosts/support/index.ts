export * from "../../mocks/index.ts";
export { builds, needs } from "./builds.ts";
export { Hermes, useHermes } from "./hermes.ts";
export { addPlugins } from "./home.ts";
export { isRunning, repository, run, succeeded } from "./process.ts";
export { buildsForSlowSuite, pluginsToCheck, SAMPLE_LEDGERS, skipIfQuick } from "./quick.ts";
export { addFromSource } from "./sources.ts";
export { withClassicCli, withTui } from "./terminal.ts";
