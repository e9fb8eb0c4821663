import type * as z from "@hermes/plugin-sdk/zod";

/** Added to `ctx` in a tool. `ctx.origin` is whoever's turn called it. */
export interface ToolExtras {
  /** Aborts at the deadline, or when the turn is stopped. */
  readonly signal: AbortSignal;
  /** When the answer is due, in epoch seconds. */
  readonly deadline: number;
}

/** Something that the agent can call. */
export interface Tool<C, Schema = z.ZodType> {
  /** The model reads this to decide when to call it. */
  description: string;
  /** A `z.object`. It checks the model's arguments, and becomes the JSON Schema that it is shown. */
  input: Schema;
  /** It runs only on an owner's turn. */
  ownerOnly?: boolean;
  /** It also runs in webhook sessions, where strangers write the prompt. */
  webhooks?: boolean;
  /** Default 60,000; at most 600,000. */
  deadlineMs?: number;
  /** Returns text, or a value to send as JSON. The model reads the message of what it throws. */
  run(input: z.output<Schema>, ctx: C & ToolExtras): unknown;
}

export const DEFAULT_TOOL_DEADLINE_MS = 60_000;
