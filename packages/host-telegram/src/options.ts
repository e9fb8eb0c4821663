import { PluginError } from "@hermes/plugin-sdk";
import type {
  Caller,
  EmbeddedHost,
  EmbedOptions,
  HostModelRequest,
  ToolDescription,
  Turn,
} from "@hermes/plugin-sdk/host";

export interface HistoryEntry {
  role: "user" | "assistant";
  content: string;
}

/** A tool to offer your model. `run` fires the tool hooks, and rejects if a plugin blocks it. */
export interface AgentTool extends ToolDescription {
  run(args: unknown, callId?: string): Promise<Record<string, unknown>>;
}

/** A plugin's tool. `run` fires the tool hooks, and resolves to the text for the model. */
export interface PluginTool extends ToolDescription {
  run(args: unknown, callId?: string): Promise<string>;
}

export interface AgentRequest {
  /** The user's message, followed by any context that plugins added. */
  text: string;
  /** The session's latest exchanges, oldest first. They are held in memory only. */
  history: readonly HistoryEntry[];
  tools: { skill_view: AgentTool; clarify: AgentTool };
  /** The plugins' tools that this user may call. */
  pluginTools: PluginTool[];
  /** Run your own tools through `turn.tool`, so that plugins see them. */
  turn: Turn;
  /** `host.systemPrompt({ skills: true })` gives the plugins' sections and the list of skills. */
  host: EmbeddedHost;
  /** Aborts on `/stop`, `/new` and shutdown. */
  signal: AbortSignal;
}

export interface Speech {
  /** An Ogg Opus file. */
  file: string;
  /** What plugins asked for. */
  prompt?: string | undefined;
  language?: string | undefined;
  model?: string | undefined;
  signal: AbortSignal;
}

export interface TelegramOptions extends EmbedOptions {
  /** The numeric ids of the users who may use the bot. The first one's chat is the home channel. */
  allow: readonly (number | string)[];
  /** Answers one message, in Markdown. */
  agent(request: AgentRequest): string | Promise<string>;
  /** Turns a voice note into text. Without it the user is asked to type. */
  transcribe?(speech: Speech): Promise<string>;
  /** Answers a plugin's own call. Without it plugins have no `model` service. */
  model?(request: HostModelRequest, caller: Caller, host: EmbeddedHost): Promise<string>;
  /** Names for the plugins' records. */
  labels?: { model?: string; speechProvider?: string; speechModel?: string };
  /** Declares that `agent` fires `llm_execution` and the stream and request hooks, as `withinTurn` does. */
  firesModelHooks?: boolean;
  /** Menu entries for the commands that the bot handles itself. */
  commands?: readonly { command: string; description: string }[];
  /** The names of workers to run although they wait to be enabled, such as `github_mentions`. */
  workers?: readonly string[];
  /** In groups, answer only mentions of the bot and replies to it. */
  requireMention?: boolean;
  /** How long a question waits for its answer. Default 600. */
  answerSeconds?: number;
}

/** The allow-list as strings, in its order. Throws if it is empty or holds anything but user ids. */
export function checkAllowList(allow: TelegramOptions["allow"] | undefined): string[] {
  const ids = [allow ?? []].flat().map((id) => String(id).trim());
  if (ids.length === 0) {
    throw new PluginError(
      "usage",
      "anyone can write to a Telegram bot, so it does not start without an allow-list; allow at least your own numeric user id, which @userinfobot tells you",
    );
  }
  const wrong = ids.findIndex((id) => !/^[1-9]\d{0,15}$/.test(id));
  if (wrong < 0) return ids;
  // The entry is not repeated: it could be a token pasted in the wrong place.
  throw new PluginError(
    "usage",
    `entry ${wrong + 1} of the allow-list is not a user id; use a person's numeric id, such as 123456789, not a name, a group or a wildcard`,
  );
}
