import type { Shape } from "./fields.ts";

const turn = { session_id: "label", task_id: "label", turn_id: "label" } as const;

const caller = {
  platform: "label",
  user_id: "label",
  user_name: "text",
  chat_id: "label",
  chat_name: "text",
  job_id: "label",
  job_name: "text",
  root_session_id: "label",
  root_turn_id: "label",
  skills: "labels",
  plugin: "label",
} as const;

const request = {
  ...turn,
  caller,
  api_request_id: "label",
  platform: "label",
  model: "label",
  provider: "label",
  base_url: "text",
  api_mode: "label",
  api_call_count: "number",
  started_at: "number",
} as const;

const prompt = {
  retry_count: "number",
  message_count: "number",
  tool_count: "number",
  approx_input_tokens: "number",
  max_tokens: "number",
  request_messages: "list",
  system_prompt: "text",
  request: "object",
} as const;

const ended = { ended_at: "number", api_duration: "number" } as const;

const response = {
  ...ended,
  finish_reason: "label",
  response_model: "label",
  response: "object",
  cost_usd: "number",
  estimated_usd: "number",
  undercount: "label",
  usage: {
    input_tokens: "number",
    output_tokens: "number",
    cache_read_tokens: "number",
    cache_write_tokens: "number",
    reasoning_tokens: "number",
    request_count: "number",
    prompt_tokens: "number",
    total_tokens: "number",
  },
} as const;

const source = {
  platform: "label",
  chat_id: "label",
  chat_type: "label",
  chat_name: "text",
  user_id: "label",
  user_name: "text",
  thread_id: "label",
  message_id: "label",
  is_bot: "boolean",
  profile: "label",
} as const;

const userMessage = {
  user_message: "text",
  user_input: {
    body: "text",
    transcripts: "texts",
    failed_transcripts: "number",
    text: "text",
    messages: "list",
    additions: "list",
    is_resumption: "boolean",
    is_automatic: "boolean",
  },
} as const;

const conversation = {
  ...turn,
  caller,
  ...userMessage,
  conversation_history: "list",
  model: "label",
  platform: "label",
} as const;

const toolCall = {
  ...turn,
  caller,
  tool_name: "label",
  args: "object",
  tool_call_id: "label",
  api_request_id: "label",
  middleware_trace: "list",
} as const;

const approval = {
  command: "text",
  description: "text",
  pattern_key: "label",
  pattern_keys: "labels",
  session_key: "label",
  session_id: "label",
  surface: "label",
  turn_id: "label",
  tool_call_id: "label",
  coalesced: "boolean",
} as const;

const stream = {
  session_id: "label",
  turn_id: "label",
  iteration: "number",
  model: "label",
  provider: "label",
  surface: "label",
} as const;

const session = { session_id: "label", platform: "label" } as const;
const boundary = {
  ...session,
  reason: "label",
  old_session_id: "label",
  new_session_id: "label",
} as const;
const auxiliary = {
  ...request,
  aux_task: "label",
  retry_count: "number",
  streaming: "flag",
} as const;
const humanInput = {
  ...session,
  session_key: "label",
  request_id: "label",
  kind: "label",
  prompt: "text",
} as const;
const subagent = {
  parent_session_id: "label",
  parent_turn_id: "label",
  child_session_id: "label",
  child_role: "label",
} as const;

/** Every hook with its fields, in Hermes' spelling. Types, manifests and the reference come from here. */
export const HOOKS = {
  pre_gateway_dispatch: {
    about:
      "An authorised user's message or command arrived, before transcription. Hermes skips it for a message sent mid-turn, but a decision that reads `mid_turn` is asked about those too; if it passes a voice note, it is asked again with the host's `transcripts`, and may then only skip it. `event.command` is the command's name, without its arguments. Where quick texts were joined into one event, `event.first_message_lines` counts the lines of the first.",
    fields: {
      mid_turn: "boolean",
      transcripts: "texts",
      event: {
        text: "text",
        first_message_lines: "number",
        command: "label",
        message_type: "label",
        message_id: "label",
        source,
        media_urls: "texts",
        media_types: "labels",
        reply_to_message_id: "label",
        reply_to_text: "text",
        auto_skill: "labels",
        internal: "boolean",
        metadata: "object",
        timestamp: "label",
      },
    },
  },
  post_gateway_admission: {
    about: "A message passed authorisation and command handling, and its session is idle.",
    fields: { session_key: "label", platform: "label", source, message_id: "label", text: "text" },
  },
  gateway_platform_event: {
    about:
      "Something happened in a chat. `event_type` is `reaction`, `message_edited` or `message_sent`. The last is raised for what a plugin sent (`payload.plugin`) and, on a host with `message_ids`, for the agent's replies (`payload.turn_id`).",
    fields: {
      platform: "label",
      event_type: "label",
      payload: {
        chat_id: "label",
        chat_type: "label",
        thread_id: "label",
        message_id: "label",
        emojis: "labels",
        custom_emoji_ids: "list",
        actor_id: "label",
        actor_is_bot: "boolean",
        update_id: "label",
        text: "text",
        edited_at: "label",
        message_ids: "labels",
        plugin: "label",
        session_id: "label",
        turn_id: "label",
      },
    },
  },
  pre_llm_call: {
    about:
      "A turn begins. A voice note's transcript is first visible here, in double quotes before the typed text. A host that wraps the user's words in its own also gives them apart, in `user_input`: the `body` without the wrapping, which is made up of `transcripts` (empty for a silent one) and typed `text`; that text as `messages`, and what was sent mid-turn as `additions`, each `{ text, message_id }`; and whether the host wrote the message itself, to resume a turn (`is_resumption`) or for another reason (`is_automatic`).",
    fields: {
      ...conversation,
      is_first_turn: "boolean",
      parent_session_id: "label",
      sender_id: "label",
      uncounted_calls: "label",
    },
  },
  post_llm_call: {
    about: "A turn has its reply, not yet delivered. Not raised for an interrupted turn.",
    fields: { ...conversation, assistant_response: "text" },
  },
  transform_llm_output: {
    about: "The final reply may be replaced, before `post_llm_call`.",
    fields: { ...session, response_text: "text", model: "label", turn_id: "label" },
  },
  pre_tool_call: { about: "A tool is about to run.", fields: toolCall },
  post_tool_call: {
    about: "A tool call ended. `result` is a JSON string.",
    fields: {
      ...toolCall,
      result: "text",
      duration_ms: "number",
      status: "label",
      error_type: "label",
      error_message: "text",
    },
  },
  transform_tool_result: {
    about:
      "A tool's result may be replaced before the model reads it. `post_tool_call` has the original.",
    fields: { ...toolCall, result: "text", duration_ms: "number", status: "label" },
  },
  llm_execution: {
    about:
      "An attempt at a main-loop model call may be blocked. Side calls, such as titles and compression, do not pass here.",
    fields: { ...request, request: "object" },
  },
  agent_loop_stopped: {
    about: "A running turn was stopped.",
    fields: {
      session_key: "label",
      platform: "label",
      reason: "label",
      invalidation_reason: "label",
    },
  },
  pre_approval_request: { about: "A risky command awaits approval.", fields: approval },
  post_approval_response: {
    about: "An approval was answered, decided automatically or given up.",
    fields: { ...approval, choice: "label", decided_by: "label" },
  },
  on_human_input_request: { about: "The agent began to wait for a person.", fields: humanInput },
  on_human_input_resolved: {
    about: "That wait ended.",
    fields: { ...humanInput, outcome: "label" },
  },
  pre_auxiliary_call: {
    about: "An attempt at a side call, such as a title or a summary, begins.",
    fields: { ...auxiliary, ...prompt },
  },
  post_auxiliary_call: {
    about: "That attempt ended. `usage` is absent if it failed or streamed.",
    fields: { ...auxiliary, ...response, error: "text", error_type: "label" },
  },
  pre_api_request: {
    about:
      "An attempt at a main-loop model call begins. `user_message` grows with text sent mid-turn.",
    fields: { ...request, ...prompt, ...userMessage },
  },
  post_api_request: {
    about:
      "A main-loop model call succeeded. `caller`, here and in other hooks, says for whom: the person and chat or the scheduled job, which a subagent takes from whoever started it, as it does `root_session_id` and `root_turn_id`; the `skills` that the host put in the turn's first message; and the `plugin` that made a side call. `usage.input_tokens` leaves out cached tokens. `cost_usd` is what the provider or the host says that it cost, and `estimated_usd` what a host that only has price lists makes of them. `undercount` names what the host is known to leave out of `usage`, such as `thinking tokens`.",
    fields: {
      ...request,
      ...response,
      message_count: "number",
      assistant_message: "object",
      assistant_content_chars: "number",
      assistant_tool_call_count: "number",
    },
  },
  api_request_error: {
    about: "An attempt at a main-loop model call failed.",
    fields: {
      ...request,
      ...ended,
      request: "object",
      error: { type: "label", message: "text" },
      status_code: "code",
      retry_count: "number",
      max_retries: "number",
      retryable: "boolean",
      reason: "label",
    },
  },
  pre_command: {
    about: "A slash command is about to run.",
    fields: {
      surface: "label",
      command: "label",
      alias_used: "label",
      args_raw: "text",
      session_key: "label",
      platform: "label",
    },
  },
  on_stream_start: {
    about:
      "A streamed request is about to be sent, again on each retry. The stream hooks can arrive in any order.",
    fields: stream,
  },
  on_stream_delta: {
    about: "A piece of a stream arrived.",
    fields: { ...stream, delta: "text", kind: "label" },
  },
  on_stream_end: {
    about:
      "A stream ended, well or not. `interrupted` is true where the host says that a user stopped it. Hermes may instead cut the connection and report that `error`, and then only `on_session_end` shows the cause.",
    fields: {
      ...stream,
      final_text: "text",
      finished: "flag",
      interrupted: "boolean",
      error: "text",
    },
  },
  on_interim_message: {
    about: "The agent said something between tool calls.",
    fields: { ...stream, text: "text", already_streamed: "flag" },
  },
  pre_transcription: {
    about: "Audio is about to be transcribed. `file_bytes` is the size of the file at `file_path`.",
    fields: {
      file_path: "text",
      file_bytes: "number",
      provider: "label",
      model: "label",
      language: "label",
      prompt: "text",
      source: "label",
    },
  },
  pre_verify: {
    about: "A turn that changed files is about to end.",
    fields: {
      ...session,
      model: "label",
      coding: "boolean",
      attempt: "number",
      final_response: "text",
      changed_paths: "texts",
    },
  },
  on_session_start: {
    about: "A session's first turn begins.",
    fields: { ...session, model: "label" },
  },
  on_session_end: {
    about:
      "A turn ended. Hermes may leave it out after a provider error. `uncounted_calls`, here or on `pre_llm_call`, names model calls of this turn for which the host fires no hook.",
    fields: {
      ...turn,
      caller,
      completed: "boolean",
      failed: "boolean",
      interrupted: "boolean",
      turn_exit_reason: "label",
      uncounted_calls: "label",
      model: "label",
      platform: "label",
    },
  },
  on_session_reset: { about: "A chat moved to a new session.", fields: boundary },
  on_session_finalize: { about: "A session is being closed.", fields: boundary },
  on_skill_lifecycle: {
    about:
      "A skill was loaded, created, patched, edited, installed, archived or restored, or went stale.",
    fields: {
      action: "label",
      skill_name: "label",
      provenance: "label",
      task_id: "label",
      session_id: "label",
      use_count: "number",
      reused: "boolean",
      reuse_after_patch: "boolean",
    },
  },
  subagent_start: {
    about: "The agent delegated a task.",
    fields: {
      ...subagent,
      parent_subagent_id: "label",
      child_subagent_id: "label",
      child_goal: "text",
    },
  },
  subagent_stop: {
    about: "A delegated task ended.",
    fields: {
      ...subagent,
      child_summary: "text",
      child_status: "label",
      tool_call_history: "list",
      duration_ms: "number",
    },
  },
} as const satisfies Record<string, { about: string; fields: Shape }>;

export type HookName = keyof typeof HOOKS;

export function isHookName(name: string): name is HookName {
  return Object.hasOwn(HOOKS, name);
}
