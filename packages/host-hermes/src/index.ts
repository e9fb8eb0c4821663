export { dotEnvProblems, withDotEnv } from "./config/dot-env.ts";
export type { SpelledChange } from "./config/edit.ts";
export { type HermesConfig, openHermesConfig, parseConfigValue } from "./config/index.ts";
export { timeZoneOf } from "./config/time-zone.ts";
export { expandVariables, type Variables } from "./config/variables.ts";
export { type GeneratedPlugin, withDerivedHooks } from "./declaration.ts";
export { FEATURES_OFF_NOTICE } from "./features-off.ts";
export { type FolderOptions, generatePluginFolder, readGeneratedPlugin } from "./generate.ts";
export { driverIn, openHomeStore, STORE_PACKAGE, STORE_VARIABLE } from "./home-store.ts";
export { declaration } from "./host-declaration.ts";
export { configurationLimitsIn, findProgram, type HermesInstall, probeHermes } from "./probe.ts";
export { type RecordedCall, replayCalls } from "./replay.ts";
export { ownersByPlatform, type PlatformAccess } from "./runtime/owners.ts";
export {
  type MisplacedSetting,
  misplacedSettings,
  settingsFor,
  settingsPath,
  withoutUnset,
} from "./settings.ts";
export { type BridgeStatus, type PluginStatus, readBridgeStatus } from "./status.ts";
export { terminalSkills } from "./terminal-skills.ts";
export { openHermesUsage } from "./usage/outside.ts";
