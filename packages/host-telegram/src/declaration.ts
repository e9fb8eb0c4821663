import type { HookName } from "@hermes/plugin-sdk";
import type { HostDeclaration } from "@hermes/plugin-sdk/host";

export const PLATFORM = "telegram";

/** Only code that sees the model's requests can fire these. */
export const MODEL_HOOKS: readonly HookName[] = [
  "llm_execution",
  "pre_api_request",
  "on_stream_start",
  "on_stream_delta",
  "on_stream_end",
  "post_api_request",
  "api_request_error",
  "pre_auxiliary_call",
  "post_auxiliary_call",
];

/** What the ready-made assistant supplies. `attach` leaves out what its options do not provide. */
export const declaration: HostDeclaration = {
  name: "Telegram",
  hooks: [
    "pre_gateway_dispatch",
    "gateway_platform_event",
    "pre_transcription",
    "pre_command",
    "on_session_start",
    "pre_llm_call",
    "pre_tool_call",
    "post_tool_call",
    "transform_tool_result",
    "pre_approval_request",
    "post_approval_response",
    "on_human_input_request",
    "on_human_input_resolved",
    "transform_llm_output",
    "post_llm_call",
    "on_session_end",
    "agent_loop_stopped",
    "on_session_finalize",
    "on_session_reset",
    ...MODEL_HOOKS,
  ],
  services: ["send", "model", "skills"],
  features: ["resident", "message_ids", "reactors", "patient_dispatch", "tools", "schedules"],
  platform: PLATFORM,
};
