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
export type { Page, PageHost, PageQuery } from "./page.ts";
export { perLoad } from "./per-load.ts";
export type {
  Awaitable,
  Command,
  Plugin,
  Reply,
  SecretDeclaration,
  SettingProblem,
} from "./plugin.ts";
export type { Schedule, ScheduleExtras } from "./schedule.ts";
export type { ConfigChange, HostConfig } from "./services/config.ts";
export type {
  LedgerAnswer,
  LedgerSummary,
  Ledgers,
  MissingLedger,
  OpenLedgers,
} from "./services/ledgers.ts";
export type { Model, ModelRequest } from "./services/model.ts";
export type { HostProfile, Profiles } from "./services/profiles.ts";
export type { Address, Delivery, Outbox, OutgoingMessage, SentMessage } from "./services/send.ts";
export type { Skill, Skills, SkillWrite } from "./services/skills.ts";
export type { ServiceName } from "./services/table.ts";
export type { TurnService } from "./services/turns.ts";
export type { HostUsage, PastUsage, PriceCatalogue, TokenRates } from "./services/usage.ts";
export type { StateDefinition, StateStore } from "./storage/state.ts";
export { type FenceOptions, fencedBlocks, inlineText, packMessages } from "./text/chat.ts";
export { cutText, printableText, singleLine } from "./text/plain.ts";
export { readSkillHeader, type SkillHeader } from "./text/skill-header.ts";
export type { Tool, ToolExtras } from "./tool.ts";

// Released here, and so kept here.

export {
  /** @deprecated Import it from `@hermes/plugin-sdk/internal`. */
  isPluginName,
} from "./build-plugin.ts";
export {
  /** @deprecated Import it from `@hermes/plugin-sdk/internal`. */
  CONTRACT_VERSION,
} from "./plugin.ts";
export {
  /** @deprecated Import it from `@hermes/plugin-sdk/storage`. */
  decodeText,
  /** @deprecated Import it from `@hermes/plugin-sdk/storage`. */
  type LockAttempt,
  /** @deprecated Import it from `@hermes/plugin-sdk/storage`. */
  makeFolder,
  /** @deprecated Import it from `@hermes/plugin-sdk/storage`. */
  openState,
  /** @deprecated Import it from `@hermes/plugin-sdk/storage`. */
  readUpTo,
  /** @deprecated Import it from `@hermes/plugin-sdk/storage`. */
  storageError,
  /** @deprecated Import it from `@hermes/plugin-sdk/storage`. */
  systemErrorCode,
  /** @deprecated Import it from `@hermes/plugin-sdk/storage`. */
  tryLock,
  /** @deprecated Import it from `@hermes/plugin-sdk/storage`. */
  withLock,
  /** @deprecated Import it from `@hermes/plugin-sdk/storage`. */
  writeFileAtomically,
} from "./storage/index.ts";
export {
  /** @deprecated Import it from `@hermes/plugin-sdk/internal`. */
  escapedLength,
  /** @deprecated Import it from `@hermes/plugin-sdk/internal`. */
  MESSAGE_LIMIT,
} from "./text/chat.ts";
