export { declaration } from "./declaration.ts";
export { createExtension } from "./extension.ts";
export type { PiApi } from "./pi-api.ts";
