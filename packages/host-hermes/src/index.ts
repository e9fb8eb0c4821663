export { type GeneratedPlugin, withDerivedHooks } from "./declaration.ts";
export { type FolderOptions, generatePluginFolder, readGeneratedPlugin } from "./generate.ts";
export { type RecordedCall, replayCalls } from "./replay.ts";
export { settingsFor } from "./settings.ts";
export { type BridgeStatus, type PluginStatus, readBridgeStatus } from "./status.ts";
