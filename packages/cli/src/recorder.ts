// The plugin that `record` bundles into a Hermes home. It appends hook calls in `replay`'s format.
import { appendFileSync, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import {
  type BaseContext,
  definePlugin,
  type HookName,
  isRecord,
  type Observers,
  type Plugin,
} from "@hermes/plugin-sdk";
import { makeFolder } from "@hermes/plugin-sdk/storage";

/** The exact length stays in `<field>_chars`. */
const LONGEST_MASK = 2000;

export interface HookPlan {
  hook: HookName;
  reads: string[];
  /** Text fields of which only the length is read. */
  masked: string[];
  tools?: readonly string[] | undefined;
  firstText?: boolean | undefined;
}

export interface RecordingPlan {
  name: string;
  file: string;
  hooks: HookPlan[];
  /** Epoch seconds. */
  until: number;
  largestBytes: number;
  /** For the disclosure. */
  stores: string[];
}

function mask(event: unknown, [name = "", ...below]: readonly string[]): void {
  if (!isRecord(event)) return;
  const length = event[`${name}_chars`];
  if (below.length > 0) mask(event[name], below);
  else if (typeof length === "number") event[name] = "x".repeat(Math.min(length, LONGEST_MASK));
}

/** It records while the file `module` exists, so deleting the plugin stops a running Hermes too. */
export function createRecorder(plan: RecordingPlan, module: URL): Plugin {
  const save = ({ hook, masked }: HookPlan, kwargs: unknown, ctx: BaseContext): void => {
    if (ctx.at > plan.until || !existsSync(module)) return;
    for (const path of masked) mask(kwargs, path.split("."));
    const origin = Object.fromEntries(
      Object.entries(ctx.origin).filter(([, fact]) => fact != null),
    );
    const line = Buffer.from(`${JSON.stringify({ at: ctx.at, hook, kwargs, origin })}\n`);
    const file = join(ctx.dataDir, plan.file);
    const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    if (size + line.length > plan.largestBytes) throw new Error(`${file} is full; record afresh`);
    makeFolder(ctx.dataDir);
    appendFileSync(file, line, { mode: 0o600 });
  };
  const hooks = plan.hooks.map((each) => {
    const { hook, reads, tools, firstText } = each;
    const handle = (event: unknown, ctx: BaseContext): void => save(each, event, ctx);
    return [hook, { reads, tools, firstText, handle }];
  });
  return definePlugin({
    name: plan.name,
    description: "Saves hook calls for hermes-plugins replay",
    privacy: { stores: plan.stores, sends: ["Nothing."] },
    hooks: Object.fromEntries(hooks) as Observers<Record<never, never>, BaseContext>,
  });
}
