import type { Awaitable, Plugin } from "../plugin.ts";

/** What a driver needs to start its host. */
export interface HostSetup {
  /** The only plugin to load. In another process it is this module's default export. */
  plugin: Plugin;
  /** That plugin's settings and secrets, to be passed in the host's usual way. */
  settings: Record<string, unknown>;
  secrets: Record<string, string>;
  /** What the model must answer when a plugin calls it. */
  sideAnswer: string;
}

/** What the user and the model do in one turn. */
export interface TurnScript {
  message: string;
  /** The user speaks `message` instead of typing it. Asked only of hosts with `pre_transcription`. */
  spoken?: boolean;
  /** A plugin is about to consume the message, so wait for no reply. */
  consumed?: boolean;
  /** The model first calls a tool of the driver's choice, with this text in a top-level argument. */
  toolInput?: string;
  /** With `actions`: the model calls this tool of the plugin instead, with `{ text: toolInput }`. */
  pluginTool?: string;
  /** The model streams this text. */
  reply: string;
  /** The usage that the provider reports with the reply. None of it is cached. */
  usage: { inputTokens: number; outputTokens: number };
  /** `error`: the provider answers 400 instead. `stop`: the user stops the turn mid-stream. */
  ending: "reply" | "error" | "stop";
}

/** What could be seen from outside the host. Leave out what did not happen. */
export interface TurnOutcome {
  /** Everything that the model was sent for this turn's message, with any added context. */
  modelInput?: string | undefined;
  /** The text that the tool ran with. */
  toolInput?: string | undefined;
  /** With `actions`: the tool's result, as the model was sent it. */
  toolResult?: string | undefined;
  /** The reply as the user got it. */
  reply?: string | undefined;
  /** The id of that reply, on a host with `message_ids`. */
  replyId?: string | undefined;
  /** The prompt that the speech service was sent. */
  speechPrompt?: string | undefined;
}

/** Acts on one running host as its user would. */
export interface HostDriver {
  /** The folder that holds `plugin-data`. */
  home: string;
  /** Resolves when the turn is over. A message that a plugin consumes gives an empty outcome. */
  turn(script: TurnScript): Promise<TurnOutcome>;
  /** Runs a slash command and returns its reply. */
  command(line: string): Promise<string>;
  /** For the `send` service: the texts that have reached the user. */
  received?(): Awaitable<readonly string[]>;
  /** For `gateway_platform_event`: the user reacts to the last reply. Omit it without reactions. */
  react?(emoji: string): Awaitable<void>;
  /** For schedules, on a host whose clock does not run by itself. */
  passTime?(seconds: number): Awaitable<void>;
  /** Shuts the host down in good order. `home` must still be there afterwards. */
  stop(): Promise<void>;
  /** Releases the rest, such as `home` and mock servers. */
  dispose?(): Awaitable<void>;
}
