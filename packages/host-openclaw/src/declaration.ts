import type { HostDeclaration } from "@hermes/plugin-sdk/host";

/** What OpenClaw supplies. It does not say how an approval was answered. */
export const declaration: HostDeclaration = {
  name: "OpenClaw",
  hooks: [
    "on_session_start",
    "pre_llm_call",
    "post_llm_call",
    "on_session_end",
    "agent_loop_stopped",
    "llm_execution",
    "pre_api_request",
    "post_api_request",
    "api_request_error",
    "pre_tool_call",
    "post_tool_call",
    "transform_tool_result",
    "pre_approval_request",
    "post_approval_response",
    "on_stream_start",
    "on_stream_delta",
    "on_stream_end",
    "pre_command",
    "pre_auxiliary_call",
    "post_auxiliary_call",
  ],
  services: ["model", "skills"],
  features: ["tools", "schedules"],
};
