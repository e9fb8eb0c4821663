export {
  type AiSdkHost,
  type AiSdkHostOptions,
  createHost,
  type Session,
  type Wrappers,
  withinTurn,
} from "./create-host.ts";
export { declaration } from "./declaration.ts";
export type { ProviderModel, WrappedModel } from "./provider.ts";
export { callModel } from "./side-call.ts";
export { describedTool, type ToolsWithSkills } from "./wrap-tools.ts";
