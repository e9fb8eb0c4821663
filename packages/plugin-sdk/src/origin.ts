/** Where an event or command came from. A fact that the host did not give is absent. */
export interface Origin {
  platform?: string | undefined;
  chat_id?: string | undefined;
  /** `dm`, `group`, `forum`, `channel` or `thread`. */
  chat_type?: string | undefined;
  thread_id?: string | undefined;
  user_id?: string | undefined;
  /** An embedded host may give these four for the hooks' `caller`. Hermes gives them there only. */
  user_name?: string | undefined;
  chat_name?: string | undefined;
  job_id?: string | undefined;
  job_name?: string | undefined;
  is_bot?: boolean | undefined;
  /**
   * Another person has written during this turn, in a session that they share. The caller is then
   * no owner, and a tool is given no `user_id`.
   */
  is_joined?: boolean | undefined;
  /** The user's message. In a follow-up turn Hermes still gives the earlier one. */
  message_id?: string | undefined;
  /** Names the conversation, and outlasts `/new`. */
  session_key?: string | undefined;
  session_id?: string | undefined;
}
