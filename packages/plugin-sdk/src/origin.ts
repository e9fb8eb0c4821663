/** Where an event or command came from. A fact that the host did not give is absent. */
export interface Origin {
  platform?: string | undefined;
  chat_id?: string | undefined;
  /** `dm`, `group`, `forum`, `channel` or `thread`. */
  chat_type?: string | undefined;
  thread_id?: string | undefined;
  user_id?: string | undefined;
  is_bot?: boolean | undefined;
  /** The user's message. In a follow-up turn Hermes still gives the earlier one. */
  message_id?: string | undefined;
  /** Names the conversation, and outlasts `/new`. */
  session_key?: string | undefined;
  session_id?: string | undefined;
}
