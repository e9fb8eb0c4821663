export { declaration } from "./declaration.ts";
export { type McpOptions, serveMcp } from "./serve.ts";
export { reserveStdout } from "./stdout.ts";
