export { declaration } from "./declaration.ts";
export type { OpenClawApi } from "./openclaw-api.ts";
export { createPlugin, type OpenClawOptions, type OpenClawPlugin } from "./plugin.ts";
