import type { HostDeclaration } from "@hermes/plugin-sdk/host";

/** What this host supplies. `send` and the approval hooks come with the options of those names. */
export const declaration: HostDeclaration = {
  name: "AI SDK",
  hooks: [
    "on_session_start",
    "pre_llm_call",
    "llm_execution",
    "pre_api_request",
    "on_stream_start",
    "on_stream_delta",
    "on_stream_end",
    "post_api_request",
    "api_request_error",
    "pre_tool_call",
    "post_tool_call",
    "transform_tool_result",
    "transform_llm_output",
    "post_llm_call",
    "on_session_end",
    "agent_loop_stopped",
    "pre_command",
    "pre_auxiliary_call",
    "post_auxiliary_call",
  ],
  services: ["model", "skills"],
  features: ["tools", "schedules", "strangers"],
  platform: "ai-sdk",
};
