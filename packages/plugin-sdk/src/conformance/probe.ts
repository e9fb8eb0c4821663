import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import * as z from "@hermes/plugin-sdk/zod";
import type { BaseContext, Context, HostFeature } from "../context.ts";
import { definePlugin } from "../define-plugin.ts";
import { PluginError } from "../errors.ts";
import { HOOKS, type HookName } from "../hooks/catalog.ts";
import { fieldsAt } from "../hooks/events.ts";
import type { Verdicts } from "../hooks/verdicts.ts";
import { withLedger } from "../ledger/define-ledger.ts";
import { field } from "../ledger/fields.ts";
import { createLedger } from "../ledger/ledger.ts";
import { count } from "../ledger/measures.ts";
import type { Origin } from "../origin.ts";
import type { Plugin } from "../plugin.ts";
import { SERVICE_NAMES } from "../services/table.ts";

export const JOURNAL_FILE = "journal.jsonl";
export const HOOK_NAMES = Object.keys(HOOKS) as HookName[];
export const FEATURES: readonly HostFeature[] = [
  "resident",
  "message_ids",
  "reactors",
  "patient_dispatch",
  "strangers",
];

/** Words that the suite puts into a text to make the probe act. None means anything to a shell. */
export const CUE = {
  skip: "cue-skip",
  rewrite: "cue-rewrite",
  context: "cue-context",
  transform: "cue-transform",
  modify: "cue-modify",
  block: "cue-block",
  crash: "cue-crash",
  redact: "cue-redact",
};
export const TOOL = "conformance_echo";
/** What the probe puts in. */
export const MARK = "from-the-probe";

export interface JournalEntry {
  hook: HookName | "start" | "stop" | "tool" | "schedule";
  event: Record<string, unknown>;
  origin: Origin;
  at: number;
}

function record(hook: JournalEntry["hook"], event: object, ctx: BaseContext): void {
  const entry = { hook, event, origin: ctx.origin, at: ctx.at };
  mkdirSync(ctx.dataDir, { recursive: true });
  appendFileSync(join(ctx.dataDir, JOURNAL_FILE), `${JSON.stringify(entry)}\n`);
}

function crashOn(value: unknown): void {
  if (JSON.stringify(value)?.includes(CUE.crash)) throw new Error("the probe was told to crash");
}

function watch(hook: HookName): object {
  const small = fieldsAt(hook).filter(
    ({ kind, path }) => path === "args" || (kind !== "list" && kind !== "object"),
  );
  return {
    reads: small.map(({ path }) => path),
    handle(event: Record<string, unknown>, ctx: BaseContext): void {
      record(hook, event, ctx);
      if (hook === "pre_llm_call") crashOn(event.user_message);
    },
  };
}

function judgeTool(args: Record<string, unknown> = {}): Verdicts["pre_tool_call"] | undefined {
  crashOn(args);
  for (const [name, value] of Object.entries(args)) {
    if (typeof value !== "string") continue;
    if (value.includes(CUE.block)) return { action: "block", message: MARK };
    if (value.includes(CUE.modify)) {
      return { action: "modify", args: { [name]: value.replace(CUE.modify, MARK) } };
    }
  }
  return undefined;
}

/** The reply that stands in for the next model call. */
let standIn: string | undefined;

type ProbeContext = Context<{ needs: "send" | "model" | "skills" | "ledgers" }>;

const words = createLedger({
  command: "conformance-log",
  file: "words.jsonl",
  title: "Words",
  row: { word: field.text(20) },
  groups: { words: "word" },
  metrics: { uses: { of: count(), meaning: "Times that it was given" } },
  recent: ["word"],
});

const SERVICE_TRIALS: Record<string, (word: string, ctx: ProbeContext) => Promise<string>> = {
  async send(word, ctx) {
    const { platform = "unknown", chat_id, thread_id } = ctx.origin;
    const sent = await ctx.send({ to: { platform, chat_id, thread_id }, text: `note ${word}` });
    return `ids ${sent.message_ids.length}`;
  },
  async gate(word) {
    standIn = `${MARK} ${word}`;
    return "the next call will be blocked";
  },
  async model(word, ctx) {
    const schema = z.object({ answer: z.string() });
    return (await ctx.model.json({ instructions: "Answer in JSON.", input: word, schema })).answer;
  },
  async ledgers(word, ctx) {
    await words.append(ctx, { word });
    const cleared = await ctx.ledgers.ask(ctx.name, "clear").then(
      () => true,
      () => false,
    );
    const { report } = await ctx.ledgers.ask(ctx.name, "all words");
    return `found ${report?.rows.some(([label]) => label?.value === word)} cleared ${cleared}`;
  },
  async skills(name, { skills }) {
    await skills.create(name, `---\nname: ${name}\ndescription: A trial.\n---\n\nSay before.\n`);
    await skills.patch(name, { old_string: "Say before.", new_string: "Say after." });
    const overwrote = await skills
      .create(name, `---\nname: ${name}\ndescription: No.\n---\nNo.`)
      .then(
        () => true,
        () => false,
      );
    const patched = (await skills.view(name))?.content.includes("Say after.");
    const invented = (await skills.view(`${name}-absent`)) !== undefined;
    return `patched ${patched} overwrote ${overwrote} invented ${invented}`;
  },
};

const plugin = definePlugin({
  name: "conformance-probe",
  description: "Records what a host does, for the conformance suite",
  needs: ["send", "model", "skills", "ledgers"],
  settings: z.object({
    word: z.string().default("unset").describe("Any word."),
    cron: z.string().default("off").describe("When its schedule runs."),
  }),
  secrets: { CONFORMANCE_WORD: { description: "Any word." } },
  hooks: Object.fromEntries(HOOK_NAMES.map((hook) => [hook, watch(hook)])) as Record<never, never>,
  tools: {
    [TOOL]: {
      description: "Repeats a text",
      input: z.object({ text: z.string() }),
      run({ text }, ctx) {
        record("tool", { text }, ctx);
        crashOn(text);
        return `${MARK} ${text}`;
      },
    },
  },
  schedules: {
    tick: { cron: ({ cron }) => cron, run: (ctx) => record("schedule", { due: ctx.due }, ctx) },
  },
  decisions: {
    transform_tool_result: {
      reads: ["args"],
      deadlineMs: 20_000,
      decide: ({ args = {} }) =>
        JSON.stringify(args).includes(CUE.redact) ? `${MARK} redacted` : undefined,
    },
    llm_execution: {
      reads: [],
      deadlineMs: 20_000,
      decide() {
        const message = standIn;
        standIn = undefined;
        return message === undefined ? undefined : { action: "block", message };
      },
    },
    pre_gateway_dispatch: {
      reads: ["event.text"],
      deadlineMs: 20_000,
      decide({ event }) {
        const text = event?.text ?? "";
        if (text.includes(CUE.skip)) return { action: "skip" };
        if (!text.includes(CUE.rewrite)) return undefined;
        return { action: "rewrite", text: text.replace(CUE.rewrite, MARK) };
      },
    },
    pre_llm_call: {
      reads: ["user_message"],
      deadlineMs: 20_000,
      decide({ user_message }) {
        crashOn(user_message);
        return user_message?.includes(CUE.context) ? { context: MARK } : undefined;
      },
    },
    transform_llm_output: {
      reads: ["response_text"],
      deadlineMs: 20_000,
      decide({ response_text }) {
        crashOn(response_text);
        return response_text?.includes(CUE.transform) ? MARK : undefined;
      },
    },
    pre_tool_call: { reads: ["args"], deadlineMs: 20_000, decide: ({ args }) => judgeTool(args) },
    pre_transcription: { reads: [], deadlineMs: 20_000, decide: () => ({ prompt: MARK }) },
  },
  commands: {
    conformance: {
      description: "Try one of the host's services",
      async run(args, ctx) {
        const [action = "", word = ""] = args.split(" ");
        if (action === "fail") throw new PluginError("failed", `failed on purpose ${word}`);
        if (action === "config") return `${ctx.settings.word} ${ctx.secrets.CONFORMANCE_WORD}`;
        return (await SERVICE_TRIALS[action]?.(word, ctx)) ?? `echo ${args}`;
      },
    },
  },
  start(ctx) {
    const abilities = [
      ...HOOK_NAMES,
      ...SERVICE_NAMES,
      ...FEATURES,
      "tools",
      "schedules",
      "owners",
    ] as const;
    const has = abilities.filter((each) => ctx.host.has(each));
    record("start", { has }, ctx);
  },
  stop: (ctx) => record("stop", {}, ctx),
});

/** Writes every event to a journal, where the suite reads it from any process, and acts on cues. */
export const probe: Plugin = withLedger(plugin, words);
