export { chatKey, type Turn } from "./chat-log.ts";
export { TURN_READS } from "./feed.ts";
export type { Link } from "./locate.ts";
export { reactionHook, turnHooks, turnsOf } from "./own-record.ts";
export { onReaction, REACTION_READS, type Reaction, readReaction } from "./reaction.ts";
export { RecentMap } from "./recent-map.ts";
export type { BegunTurn, Turns } from "./turns.ts";
