// Keys of config.yaml that are Hermes' own (0.19 and 0.22), so never a plugin's stray setting.

const words = (text: string): string[] => text.trim().split(/\s+/);

export const TOP_LEVEL_KEYS = words(`
  agent allow_all_users always_log_local approvals attachments auth auxiliary bedrock bot_desktop
  bot_mode browser checkpoints code_execution command_allowlist compression computer_use context
  context_file_max_chars context_file_read_timeout credential_pool_strategies cron curator
  custom_providers dashboard database delegation desktop discord display doctor fallback
  fallback_model fallback_providers file_read_max_chars filter_silence_narration gateway goals
  group_sessions_per_user honcho hooks hooks_auto_accept human_delay image_gen kanban
  known_builtin_toolsets known_plugin_toolsets local_runtime logging loops lsp matrix mattermost
  max_concurrent_sessions max_live_sessions mcp mcp_discovery_timeout mcp_servers
  mcp_single_query_discovery_timeout memory moa model model_catalog model_overrides models_dev
  monitoring multiplex_profiles network nous onboarding openrouter paste_collapse_char_threshold
  paste_collapse_threshold paste_collapse_threshold_fallback personalities platform_hints
  platform_toolsets platforms plugins prefill_messages_file privacy profile_routes prompt_caching
  providers proxy quick_commands require_mention reset_triggers runtime secrets security session
  session_reset sessions signal skills slack smart_model_routing streaming stt
  stt_echo_transcripts telegram telemetry terminal thread_sessions_per_user timeouts timezone
  tool_gateway_declined_tools tool_loop_guardrails tool_output tools toolsets tts
  unauthorized_dm_behavior updates vault vertex video_gen vision voice wake_word web whatsapp
  x_search
`);

/** Under `plugins`, and under `plugins.entries.<name>`. */
export const PLUGIN_KEYS = words(`
  enabled disabled isolation auto_apply auto_update_check_hours clone_timeout_seconds
  hook_callback_timeout load_timeout_seconds scan_on_install stream_reasoning_deltas llm
  allow_tool_override allow_platform_actions allow_gateway_injection granted_capabilities
  mcp_allowlist
`);
