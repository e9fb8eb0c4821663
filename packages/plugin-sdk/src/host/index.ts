export type { Call, DecisionCall } from "../call.ts";
export { HOOKS, isHookName } from "../hooks/catalog.ts";
export { fieldsAt, type ReadField } from "../hooks/events.ts";
export { type FieldKind, PRIVATE_KINDS } from "../hooks/fields.ts";
export { isDecidingHook } from "../hooks/verdicts.ts";
export { type HostOwners, listedOwners } from "../owners.ts";
export type { HostModelRequest } from "../services/model.ts";
export type { Caller, WireRequest } from "../services/service.ts";
export type { HostServices } from "../services/table.ts";
export { servicesOverWire } from "../services/table.ts";
export { parseSettings, readSettings, type SettingsReading } from "../settings/read-settings.ts";
export { asPlugin } from "./check-plugin.ts";
export {
  type Clock,
  createManualClock,
  type ManualClock,
  systemClock,
  withinTime,
} from "./clock.ts";
export { type CommandCall, type CommandResult, parseCommandLine } from "./commands.ts";
export type { HostDeclaration } from "./declaration.ts";
export { defaultHome } from "./default-home.ts";
export { disclose } from "./disclosure.ts";
export { Dispatcher, type Payload, type Shortfall } from "./dispatcher.ts";
export {
  type CommandSummary,
  checkPlugins,
  commandsOf,
  EmbeddedHost,
  type EmbeddedServices,
  type EmbedOptions,
} from "./embedded-host.ts";
export {
  type FolderSkills,
  folderSkills,
  type SkillLocation,
} from "./folder-skills.ts";
export type { Host, Problem } from "./host.ts";
export {
  describePlugin,
  type HookManifest,
  type PluginManifest,
  type SettingManifest,
} from "./manifest.ts";
export {
  endpointOf,
  failureReason,
  type ModelAnswer,
  ModelCall,
  type ModelCallFacts,
  type ModelFailure,
  makeSideCall,
  type SideCall,
  startTiming,
  type TokenCounts,
} from "./model-call.ts";
export { type Notice, readNotices } from "./notices.ts";
export { OUTBOX_FILE, pluginDataDir, RESUME_FILE, STATE_FILE, turnsDir } from "./paths.ts";
export type { LoadOptions } from "./running-plugin.ts";
export { readSchedules, type ScheduleRun, type ScheduleStatus } from "./scheduler.ts";
export { readSkillFile } from "./skill-files.ts";
export { SKILL_VIEW, type SkillSummary, type ToolDescription } from "./skill-view.ts";
export { stackOf } from "./stack.ts";
export { errorForModel, resultForModel, type StartedToolCall, type ToolCall } from "./tool-call.ts";
export { type PluginToolCall, type ToolManifest, type ToolResult, toolsOf } from "./tools.ts";
export type { ApprovalRequest, Turn, TurnOptions } from "./turn.ts";
