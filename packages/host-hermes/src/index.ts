export { openHermesConfig } from "./config/index.ts";
export { type GeneratedPlugin, withDerivedHooks } from "./declaration.ts";
export { type FolderOptions, generatePluginFolder, readGeneratedPlugin } from "./generate.ts";
export { declaration } from "./host-declaration.ts";
export { configurationLimitsIn, findProgram, type HermesInstall, probeHermes } from "./probe.ts";
export { type RecordedCall, replayCalls } from "./replay.ts";
export { settingsFor } from "./settings.ts";
export { type BridgeStatus, type PluginStatus, readBridgeStatus } from "./status.ts";
