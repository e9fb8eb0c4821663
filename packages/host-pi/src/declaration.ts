import type { HostDeclaration } from "@hermes/plugin-sdk/host";

/** What Pi supplies. Its only approvals are those that a plugin asks for. */
export const declaration: HostDeclaration = {
  name: "Pi",
  hooks: [
    "pre_command",
    "pre_approval_request",
    "post_approval_response",
    "pre_auxiliary_call",
    "post_auxiliary_call",
    "on_session_start",
    "pre_llm_call",
    "pre_tool_call",
    "post_tool_call",
    "transform_tool_result",
    "transform_llm_output",
    "post_llm_call",
    "agent_loop_stopped",
    "on_session_end",
    "llm_execution",
    "pre_api_request",
    "post_api_request",
    "api_request_error",
    "on_stream_start",
    "on_stream_delta",
    "on_stream_end",
  ],
  services: ["model", "skills"],
  features: ["tools", "schedules"],
};
