import * as z from "@hermes/plugin-sdk/zod";
import { positionSchema, subjectSchema } from "../github/post.ts";

// Times are epoch seconds. Those compared with posts are on GitHub's clock; waits are on ours.

const limits = z.object({ rest: z.number(), graphql: z.number(), strikes: z.int() });
/** When each API may be used again, and how many limits in a row named no wait. */
export type Limits = z.output<typeof limits>;

export const addressSchema = z.object({
  platform: z.string(),
  chat_id: z.string().optional(),
  thread_id: z.string().optional(),
});

const fault = z.object({ at: z.number(), message: z.string() });

export const watchSchema = z.object({
  identity: z
    .object({
      bot: z.string(),
      profile: z.string(),
      api_url: z.string(),
      bot_id: z.number().optional(),
    })
    .optional(),
  /** Nothing written before this is ever taken. */
  start: z.number().optional(),
  cursor: z.number().optional(),
  last_modified: z.string().optional(),
  /** A listing of notifications that one poll did not finish. */
  listing: z.object({ page: z.int(), began: z.number() }).optional(),
  /** `id` is null if the login did not exist, so that nobody can claim it later. */
  authors: z.array(z.object({ login: z.string(), id: z.number().nullable(), since: z.number() })),
  limits,
  worker: z.object({ pid: z.int(), heartbeat: z.number() }).optional(),
  last_poll: z.number().optional(),
  last_error: fault.optional(),
});
export type Watch = z.output<typeof watchSchema>;

export const threadSchema = z.object({
  subject: subjectSchema,
  notified_at: z.number(),
  /** Posts before this have been judged. */
  since: z.number(),
  /** When to scan it next; absent while nothing is new. */
  due_at: z.number().optional(),
  resume: z.object({ position: positionSchema, began: z.number() }).optional(),
  failures: z.int(),
  error: z.string().optional(),
});
export type ThreadRecord = z.output<typeof threadSchema>;

export const STATUSES = ["queued", "running", "answered", "silent", "dead", "dropped"] as const;

export const requestSchema = z.object({
  status: z.enum(STATUSES),
  subject: subjectSchema,
  url: z.string(),
  node_id: z.string().optional(),
  /** `id` is absent for a request that the Python plugin took. */
  author: z.object({ login: z.string(), id: z.number().optional() }),
  asked_at: z.number(),
  language: z.enum(["de", "en"]),
  summary: z.string(),
  route: z.string(),
  work_id: z.string(),
  /** The exact bytes to POST: Hermes may reject a known id with other content. Gone once answered. */
  body: z.string().optional(),
  to: addressSchema.optional(),
  /** The first notice, until it is sent or given up. */
  announcement: z.object({ text: z.string(), tries: z.int() }).optional(),
  failures: z.int(),
  /** When to POST it, or to look for its reply, next. Absent once it is settled. */
  due_at: z.number().optional(),
  /** When a POST left that Hermes may have accepted. */
  sent_at: z.number().optional(),
  accepted: z.boolean().optional(),
  reported: z.object({ at: z.number(), steps: z.int() }).optional(),
  reply_url: z.string().optional(),
  error: z.string().optional(),
});
export type Request = z.output<typeof requestSchema>;

export const importSchema = z.object({
  /** Of the Python state file when it was last read. */
  digest: z.string(),
  keys: z.array(z.string()),
});

export const activitySchema = z.object({ steps: z.int(), at: z.number(), ended: z.boolean() });
export type Activity = z.output<typeof activitySchema>;
