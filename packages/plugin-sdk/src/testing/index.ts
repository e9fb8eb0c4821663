export type { ScriptedAnswer } from "../services/model.ts";
export type { FakeMessage } from "../services/send.ts";
export { createFakeHost, type FakeHost, type FakeHostOptions } from "./fake-host.ts";
