export { attach, type TelegramHost } from "./attach.ts";
export { declaration } from "./declaration.ts";
export type {
  AgentRequest,
  AgentTool,
  HistoryEntry,
  PluginTool,
  Speech,
  TelegramOptions,
} from "./options.ts";
export { UPDATE_KINDS } from "./router.ts";
