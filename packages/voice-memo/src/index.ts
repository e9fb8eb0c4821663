import { definePlugin, type Plugin } from "@hermes/plugin-sdk";
import { runMemoCommand } from "./command.ts";
import { resume } from "./finish.ts";
import { onMessage, onTranscription } from "./inbound.ts";
import { NOTES_FOLDER } from "./note-file.ts";
import { SKILL } from "./prompts.ts";
import { searchTool } from "./search-tool.ts";
import { settingsSchema } from "./settings.ts";
import { stateDefinition } from "./store.ts";
import { onMemoryTool, onModelError, onReply, onTurnEnd } from "./turn-end.ts";
import { onTurnStart, onTurnText } from "./turn-start.ts";

const LONGEST_WAIT_MS = 25_000;
const TURN_TEXT = ["session_id", "turn_id", "user_message", "user_input"] as const;

const voiceMemo: Plugin = definePlugin({
  name: "voice-memo",
  description: "Saves every spoken or typed memo as a structured Markdown note.",
  needs: ["send", "model"],
  settings: settingsSchema,
  state: stateDefinition,
  secrets: { VOICE_MEMO_STT_KEY: { description: "The key for stt_url, if it needs one" } },
  privacy: {
    stores: [
      "Each memo word for word, in its note and, until the note has a summary, in the state file.",
      "The title, time, author, chat and message id of the latest 500 memos, and the file, author and chat of older ones. No audio, and no other message.",
    ],
    sends: [
      "Each memo's text to your model, and its note to the chat that it came from.",
      "To your model, when the agent calls search_memos: matching notes of the person whom it answers.",
      "With stt_url set, every voice note and audio file from an allowed user, and the glossary, to that address.",
      "The glossary to the host's own speech provider.",
    ],
  },
  userFiles: [NOTES_FOLDER],
  skills: { "voice-memo": SKILL },
  lazyStart: true,
  start: resume,
  decisions: {
    pre_gateway_dispatch: {
      reads: [
        "mid_turn",
        "transcripts",
        "event.text",
        "event.first_message_lines",
        "event.message_type",
        "event.message_id",
        "event.media_urls",
        "event.media_types",
        "event.internal",
      ],
      deadlineMs: LONGEST_WAIT_MS,
      decide: onMessage,
    },
    pre_transcription: { reads: ["prompt"], decide: onTranscription },
    pre_llm_call: {
      reads: [...TURN_TEXT, "platform", "parent_session_id"],
      deadlineMs: 10_000,
      decide: onTurnStart,
    },
    pre_tool_call: {
      tools: ["memory"],
      reads: ["session_id", "turn_id"],
      deadlineMs: 10_000,
      decide: onMemoryTool,
    },
    transform_llm_output: {
      reads: ["session_id", "turn_id", "response_text"],
      deadlineMs: LONGEST_WAIT_MS,
      decide: onReply,
    },
  },
  hooks: {
    pre_api_request: { reads: TURN_TEXT, handle: onTurnText },
    post_llm_call: { reads: TURN_TEXT, handle: onTurnText },
    api_request_error: {
      reads: ["session_id", "turn_id", "retryable", "retry_count", "max_retries"],
      handle: onModelError,
    },
    on_session_end: { reads: ["session_id", "turn_id", "interrupted"], handle: onTurnEnd },
  },
  tools: { search_memos: searchTool },
  commands: {
    memo: {
      description: "List, search, show, retry or discard your memos",
      argumentHint: "[list|search|show|retry|discard] [number]",
      run: runMemoCommand,
    },
  },
});

export default voiceMemo;
