export { isPluginName } from "./build-plugin.ts";
export type {
  BaseContext,
  CliExtras,
  CommandExtras,
  Context,
  DecisionExtras,
  Declared,
  GatewayState,
  Health,
  HostFeature,
  HostInfo,
  Log,
  LogLevel,
  OutputFormat,
  Task,
  WorkerExtras,
} from "./context.ts";
export {
  type Decisions,
  definePlugin,
  type Observers,
  type PluginDefinition,
  type Reads,
} from "./define-plugin.ts";
export {
  describeIssues,
  type ErrorCode,
  errorMessage,
  isPluginError,
  PluginError,
  storageError,
  systemErrorCode,
} from "./errors.ts";
export type { HookName } from "./hooks/catalog.ts";
export type { EventWith, FieldPath, HookEvent } from "./hooks/events.ts";
export { isRecord } from "./hooks/fields.ts";
export {
  type Gate,
  type GateRule,
  gateProblems,
  gateRules,
  matchesGateRule,
} from "./hooks/gate.ts";
export type { DecidingHook, Verdicts } from "./hooks/verdicts.ts";
export type { Origin } from "./origin.ts";
export type { Owner, Owners } from "./owners.ts";
export { perLoad } from "./per-load.ts";
export {
  type Awaitable,
  CONTRACT_VERSION,
  type Command,
  type Plugin,
  type Reply,
  type SecretDeclaration,
  type SettingProblem,
} from "./plugin.ts";
export type { Schedule, ScheduleExtras } from "./schedule.ts";
export type { ConfigChange, HostConfig } from "./services/config.ts";
export type { Model, ModelRequest } from "./services/model.ts";
export type { Address, Delivery, Outbox, OutgoingMessage, SentMessage } from "./services/send.ts";
export type { Skill, Skills, SkillWrite } from "./services/skills.ts";
export type { ServiceName } from "./services/table.ts";
export { writeFileAtomically } from "./storage/atomic-write.ts";
export { makeFolder } from "./storage/folder.ts";
export { type LockAttempt, tryLock, withLock } from "./storage/lock.ts";
export { decodeText, readUpTo } from "./storage/read.ts";
export { openState, type StateDefinition, type StateStore } from "./storage/state.ts";
export {
  escapedLength,
  type FenceOptions,
  fencedBlocks,
  inlineText,
  MESSAGE_LIMIT,
  packMessages,
} from "./text/chat.ts";
export { cutText, printableText, singleLine } from "./text/plain.ts";
export type { Tool, ToolExtras } from "./tool.ts";
