export type {
  BaseContext,
  CliExtras,
  CommandExtras,
  Context,
  DecisionExtras,
  Declared,
  Health,
  HostFeature,
  HostInfo,
  Log,
  LogLevel,
  Origin,
  OutputFormat,
  Task,
  WorkerExtras,
} from "./context.ts";
export {
  type Decisions,
  definePlugin,
  isPluginName,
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
export type {
  Address,
  ConfigChange,
  Delivery,
  HostConfig,
  Model,
  ModelRequest,
  Outbox,
  OutgoingMessage,
  SentMessage,
  ServiceName,
  Skill,
  Skills,
  SkillWrite,
} from "./services.ts";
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
