import { isRecord } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";

const name = z.string().trim().min(1).max(200);
const dollars = z.number().min(0).max(1e9);
const id = z.union([name, z.int()]);

const price = z.strictObject({
  model: name,
  provider: name.optional(),
  input: dollars,
  output: dollars,
  cache_read: dollars.optional(),
  cache_write: dollars.optional(),
});

export const settings = z.object({
  prices: z
    .array(price)
    .max(500)
    .default([])
    .describe("Your own prices in US dollars per million tokens: model, provider, input, output"),
  subscriptions: z
    .array(name)
    .max(100)
    .default([])
    .describe("More providers that you pay by subscription, not by the token"),
  daily_budget: dollars.default(0).describe("US dollars a day to warn at; 0 is no budget"),
  monthly_budget: dollars.default(0).describe("US dollars a month to warn at; 0 is no budget"),
  // Any entry passes here, so that one mistyped cap takes no other away. A single cap needs no list.
  caps: z
    .preprocess((written) => (isRecord(written) ? [written] : written), z.array(z.unknown()))
    .default([])
    .describe(
      "Limits that stop model calls: usd or tokens, per (session, day, week or month), each (user, chat or job)",
    ),
  caps_fail_closed: z
    .boolean()
    .default(false)
    .describe("Refuse a model call when the caps cannot be checked"),
  names: z
    .boolean()
    .default(true)
    .describe("Store and show the names of people, chats and jobs; otherwise only hashes"),
  warn_to: z
    .strictObject({ platform: name, chat_id: id.optional(), thread_id: id.optional() })
    .optional()
    .describe("The chat for budget warnings and reached caps: platform, chat_id, thread_id"),
});

export type Settings = z.output<typeof settings>;
