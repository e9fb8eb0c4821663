export { freePort } from "../../tooling/free-port.ts";
export { readFiles, readTexts, removeFolder } from "./files.ts";
export { type Listener, listen, readFields, sendJson } from "./http.ts";
export { callTool, ModelMock } from "./model.ts";

export { TelegramMock } from "./telegram.ts";

export { renderMarkup } from "./telegram-markup.ts";
export { TelegramError, users } from "./telegram-types.ts";
export { waitFor } from "./wait.ts";
