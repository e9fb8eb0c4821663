import * as z from "@hermes/plugin-sdk/zod";
import { isBuiltIn, presetSchema } from "./presets.ts";

function isTimeZone(timeZone: string): boolean {
  try {
    return timeZone === "" || !!new Intl.DateTimeFormat("en", { timeZone });
  } catch {
    return false;
  }
}

function isEndpoint(address: string): boolean {
  if (!URL.canParse(address)) return address === "";
  const { protocol, username, password } = new URL(address);
  return /^https?:$/.test(protocol) && !username && !password;
}

export const settingsSchema = z.strictObject({
  folder: z
    .string()
    .max(1000)
    .default("")
    .describe("Where notes go; by default notes/ in the plugin's data folder"),
  presets: z
    .record(
      z.string().max(30),
      z
        .literal(false, "give the preset's fields, or false to turn it off")
        .or(presetSchema.partial()),
    )
    .refine(
      (presets) =>
        Object.entries(presets).every(([name, it]) => !it || isBuiltIn(name) || it.triggers),
      "a preset other than ko and en needs triggers",
    )
    .default({})
    .describe("Triggers, sections, items and scripts: changes to ko and en, or your own presets"),
  glossary: z
    .array(z.string().trim().min(1).max(60))
    .max(100)
    .default([])
    .describe("Names and terms for the speech prompt"),
  time_zone: z
    .string()
    .refine(isTimeZone, "use an IANA name such as Asia/Seoul")
    .default("")
    .describe("The zone for dates in notes; by default the host's"),
  agent_turn: z
    .boolean()
    .default(true)
    .describe("Let the agent's turn draft a typed memo; false uses one small model call instead"),
  stt_url: z
    .string()
    .max(2000)
    .refine(isEndpoint, "use an http or https address without a user name or password")
    .default("")
    .describe("A whisper.cpp or OpenAI-compatible endpoint for early transcription"),
  stt_api: z
    .enum(["auto", "whisper.cpp", "openai"])
    .default("auto")
    .describe("What the endpoint speaks; auto goes by its path"),
  stt_model: z.string().max(200).default("whisper-1").describe("The OpenAI-compatible model"),
  stt_language: z
    .string()
    .regex(/^(auto|[a-z]{2,3})$/, "use auto or a language code such as en or ko")
    .default("auto")
    .describe("The spoken language for the endpoint"),
  max_audio_mb: z
    .number()
    .positive()
    .max(100)
    .default(25)
    .describe("The largest recording that is sent to the endpoint"),
});

export type Settings = z.infer<typeof settingsSchema>;
