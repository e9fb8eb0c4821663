import type * as z from "@hermes/plugin-sdk/zod";

/** Where a chat message goes. Without `chat_id` it goes to the platform's home channel. */
export interface Address {
  platform: string;
  chat_id?: string | undefined;
  thread_id?: string | undefined;
}

export interface OutgoingMessage {
  to: Address;
  /** Markdown. The host splits what is too long for one message. */
  text: string;
  replyTo?: string | undefined;
}

export interface SentMessage {
  /** One id for each part. Empty if the host does not learn them, or if `deferred`. */
  message_ids: string[];
  /** The chat that it reached, when `to` named none. */
  chat_id?: string | undefined;
  /** The host was waiting for this plugin's verdict, so the message goes out after it. */
  deferred?: boolean;
}

/** What became of a message from the outbox. */
export type Delivery = { key: string | undefined; to: Address } & (
  | { status: "sent"; message_ids: string[] }
  | { status: "failed"; reason: string }
);

export interface Outbox {
  /**
   * Stores a message and delivers it in order, at least once, across restarts. It is given up
   * when the host refuses it or after seven days. A message whose `key` is still waiting is not
   * added again. The plugin's `delivered` function learns the outcome.
   */
  add(message: OutgoingMessage & { key?: string }): Promise<void>;
  /** Withdraws the waiting message with this key. Returns whether there was one. */
  cancel(key: string): Promise<boolean>;
}

export interface ModelRequest {
  instructions: string;
  /** The material to work on. It travels as the user's message, never in the system prompt. */
  input: string;
  maxTokens?: number;
  /** Default 30. */
  timeoutSeconds?: number;
  /** A short label for the host's logs. */
  purpose?: string;
}

/** One call to the user's own model, without tools or retries. */
export interface Model {
  text(request: ModelRequest): Promise<string>;
  /** Rejects with `invalid_reply` unless the answer is JSON that fits `schema`. */
  json<T>(request: ModelRequest & { schema: z.ZodType<T> }): Promise<T>;
}

export interface Skill {
  name: string;
  /** The absolute path of its SKILL.md. */
  path: string;
  /** The file as it is on disk, with any BOM and CRLF. */
  content: string;
  /** The host will not change it, for instance because a plugin ships it. */
  readOnly: boolean;
}

/** `staged` means that nothing is written until the user approves it in the host. */
export type SkillWrite = { status: "written" } | { status: "staged"; pending_id: string };

/** The host's skills. A write that the host turns down rejects with `refused` and its reason. */
export interface Skills {
  view(name: string): Promise<Skill | undefined>;
  /** Never overwrites. */
  create(name: string, content: string): Promise<SkillWrite>;
  /** A host may match loosely or change line endings: view the skill afterwards. */
  patch(name: string, edit: { old_string: string; new_string: string }): Promise<SkillWrite>;
  replace(name: string, content: string): Promise<SkillWrite>;
  /** Whether a staged write still awaits the user. */
  isPending(pendingId: string): Promise<boolean>;
}

/** Sets the value at `path`, or deletes it when `value` is `undefined`. */
export interface ConfigChange {
  path: readonly string[];
  value: unknown;
}

/** The host's configuration file. Hosts lend it to `cli` and `uninstall`. */
export interface HostConfig {
  read(): Promise<Record<string, unknown>>;
  /** Makes all the changes or none, and keeps the rest of the file as it is. */
  change(changes: readonly ConfigChange[]): Promise<void>;
  /** In a named profile: the default profile's file, which sets up the listeners that they share. */
  readonly defaultProfile?: HostConfig;
}

/** What each entry of `needs` adds to `ctx`. */
export interface Services {
  send: {
    /** Sends now, or rejects. Nothing is stored. */
    send(message: OutgoingMessage): Promise<SentMessage>;
    outbox: Outbox;
  };
  model: { model: Model };
  skills: { skills: Skills };
  config: { config: HostConfig };
}

export type ServiceName = keyof Services;

export const SERVICE_NAMES: readonly ServiceName[] = ["send", "model", "skills", "config"];
