export { freePort, type Listener, listen, readFields, sendJson } from "./http.ts";
export { callTool, ModelMock, type Script } from "./model.ts";
export type { Reply } from "./model-reply.ts";
export type { ModelRequest, TranscriptionRequest, Usage } from "./model-request.ts";
export { TelegramMock } from "./telegram.ts";
export type { Conversation } from "./telegram-conversation.ts";
export { renderMarkup } from "./telegram-markup.ts";
export { type Message, TelegramError, type User, users } from "./telegram-types.ts";
export { waitFor } from "./wait.ts";
