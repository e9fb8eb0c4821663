import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Origin } from "@hermes/plugin-sdk";
import { createFakeHost, type FakeHost, type FakeHostOptions } from "@hermes/plugin-sdk/testing";
import { onTestFinished } from "vitest";
import { quickFolder, readTexts, removeFolder } from "../../../../tests/mocks/files.ts";
import thumbsFix from "../../src/index.ts";

export const PLAN = `---
name: plan
description: Use when asked to plan the week.
---

# Plan

1. Start the week on Sunday.
2. List at most five tasks for each day.
3. Write times on the 12-hour clock.
4. Put appointments before errands.

Close with one line naming the busiest day.
`;

export const edit = (old_string: string, new_string: string) => ({ old_string, new_string });
export const MONDAY = edit("on Sunday", "on Monday");
export const CLOCK = edit("12-hour", "24-hour");
export const FIXED = PLAN.replace("Sunday", "Monday");

export const skillPath = (host: FakeHost, name = "plan") =>
  join(host.home, "skills", name, "SKILL.md");
export const readSkill = (host: FakeHost, name = "plan") =>
  readFileSync(skillPath(host, name), "utf8");

export function writeSkill(host: FakeHost, content: string | Buffer, name = "plan") {
  mkdirSync(dirname(skillPath(host, name)), { recursive: true });
  writeFileSync(skillPath(host, name), content);
}

export const RATES = "references/rates.md";
export const linkedPath = (host: FakeHost, file = RATES) => join(host.home, "skills/plan", file);

export function writeLinked(host: FakeHost, content: string, file = RATES) {
  mkdirSync(dirname(linkedPath(host, file)), { recursive: true });
  writeFileSync(linkedPath(host, file), content);
}

/** Everything that the plugins have stored, as one text. */
export function stored(host: FakeHost): string {
  return readTexts(join(host.home, "plugin-data")).join("\n");
}

let turnCount = 0;

/** One person in one chat, as Hermes' gateway reports them. */
export class Chat {
  host: FakeHost;
  readonly origin: Origin;
  session: string;
  /** What the plugins added to the last turn. */
  context: string | undefined;
  /** Whether the host reports the ids of replies and who reacts. */
  exact = false;
  /** The linked files that its turns open in each skill. */
  opens: string[] = [];

  constructor(host: FakeHost, origin: Origin = {}) {
    this.host = host;
    const user_id = origin.user_id ?? "1001";
    this.origin = { platform: "telegram", chat_id: user_id, chat_type: "dm", user_id, ...origin };
    this.session = `session-${this.origin.chat_id}-${this.origin.thread_id}-${user_id}`;
  }

  get texts(): string[] {
    return this.messages.map(({ text }) => text);
  }

  get messages() {
    return this.host.sent.filter(({ to }) => to.chat_id === this.origin.chat_id);
  }

  get last(): string {
    return this.texts.at(-1) ?? "";
  }

  get lastId(): string {
    return this.messages.at(-1)?.message_id ?? "";
  }

  /** Sends a message, and returns whether a plugin kept it from the agent. */
  async say(text: string, extra: Record<string, unknown> = {}): Promise<boolean> {
    const message_id = this.host.nextMessageId();
    const event = { text, message_type: "text", message_id, source: this.origin, ...extra };
    const origin = { ...this.origin, message_id };
    return (
      (await this.host.decide("pre_gateway_dispatch", { event }, { origin }))?.action === "skip"
    );
  }

  /** Runs a turn that loads `skills`, and returns the id of its reply. */
  async turn(text: string, skills: string[], during?: (ids: Record<string, string>) => unknown) {
    const { platform, chat_id, thread_id, user_id } = this.origin;
    const call = { origin: this.origin };
    const ids = { session_id: this.session, turn_id: `turn-${++turnCount}` };
    const begin = { ...ids, platform, sender_id: user_id, user_message: text };
    this.context = (await this.host.decide("pre_llm_call", begin, call))?.context;
    for (const name of skills) {
      const view = { ...ids, tool_name: "skill_view", args: { name }, status: "ok" };
      await this.host.emit("post_tool_call", view, call);
      for (const file_path of this.opens)
        await this.host.emit("post_tool_call", { ...view, args: { name, file_path } }, call);
    }
    await during?.(ids);
    await this.host.emit("post_llm_call", { ...ids, assistant_response: "a poor reply" }, call);
    await this.host.emit("on_session_end", { ...ids, platform }, call);
    const id = this.host.nextMessageId();
    const payload = { ...ids, chat_id, thread_id, message_ids: [id] };
    if (this.exact)
      await this.host.emit("gateway_platform_event", {
        platform,
        event_type: "message_sent",
        payload,
      });
    return id;
  }

  async ask(text = "plan my week", skills = ["plan"]): Promise<string> {
    if (await this.say(text)) throw new Error(`"${text}" was kept from the agent`);
    return this.turn(text, skills);
  }

  reaction(message_id: string, ...emojis: string[]) {
    const { platform, chat_id, chat_type, user_id } = this.origin;
    const who = this.exact ? { chat_type, actor_id: user_id } : {};
    const payload = { chat_id, message_id, emojis, custom_emoji_ids: [], ...who };
    return { platform, event_type: "reaction", payload };
  }

  react(message_id: string, ...emojis: string[]): Promise<void> {
    return this.host.emit("gateway_platform_event", this.reaction(message_id, ...emojis));
  }

  async feedback(args = ""): Promise<string> {
    const line = `/feedback ${args}`.trim();
    await this.say(line, { message_type: "command" });
    return this.host.command(line, { origin: this.origin, format: "chat" });
  }

  /** Goes from a request to a diff, and returns the id of the diff's last message. */
  async propose(...edits: object[]): Promise<string> {
    await this.react(await this.ask(), "👎");
    this.host.answerWith({ edits });
    await this.say("that was wrong");
    return this.lastId;
  }

  async repair(...edits: object[]): Promise<void> {
    await this.react(await this.propose(...edits), "👍");
  }
}

/** A host with the skill `plan`, and a private chat with it. */
export function setUp(options: Partial<FakeHostOptions> = {}, skill: string | null = PLAN) {
  const home = quickFolder("thumbs-fix-");
  const host = createFakeHost({ plugins: [thumbsFix], home, ...options });
  onTestFinished(async () => {
    await host.close();
    await removeFolder(home);
  });
  if (skill !== null) writeSkill(host, skill);
  return { host, chat: new Chat(host) };
}
