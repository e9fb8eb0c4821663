export { chatKey, type Turn } from "./chat-log.ts";
export { reactionHook, TURN_READS, turnHooks, turnsOf } from "./hooks.ts";
export type { Link } from "./locate.ts";
export { REACTION_READS, type Reaction, readReaction } from "./reaction.ts";
export { RecentMap } from "./recent-map.ts";
export type { BegunTurn, Turns } from "./turns.ts";
