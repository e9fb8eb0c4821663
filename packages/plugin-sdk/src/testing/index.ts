export {
  createFakeHost,
  type FakeHost,
  type FakeHostOptions,
  type FakeMessage,
  type ScriptedAnswer,
} from "./fake-host.ts";
