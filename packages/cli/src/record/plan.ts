import { type HookName, PluginError } from "@hermes/plugin-sdk";
import {
  fieldsAt,
  HOOKS,
  type HookManifest,
  isHookName,
  PRIVATE_KINDS,
} from "@hermes/plugin-sdk/host";
import type { HookPlan } from "../recorder.ts";

/** A word is a hook, or one field of it: `post_tool_call` or `post_tool_call.tool_name`. */
export function parseChoice(word: string): HookManifest {
  const [hook = "", ...path] = word.split(".");
  if (!isHookName(hook)) {
    const known = Object.keys(HOOKS).join(", ");
    throw new PluginError("usage", `there is no hook "${hook}"; use one of ${known}`);
  }
  const fields = fieldsAt(hook, path.length > 0 ? path.join(".") : undefined);
  if (fields.length > 0) return { hook, fields };
  const known = Object.keys(HOOKS[hook].fields).join(", ");
  throw new PluginError("usage", `${hook} has no field "${path.join(".")}"; use one of ${known}`);
}

function planHook(hook: HookName, choices: readonly HookManifest[], keepsText: boolean): HookPlan {
  const fields = choices.flatMap((choice) => choice.fields);
  const hidden = fields.filter(({ kind }) => !keepsText && PRIVATE_KINDS.includes(kind));
  // Reading only the length means that the words never leave Hermes' process.
  const masked = [...new Set(hidden.filter(({ kind }) => kind === "text").map(({ path }) => path))];
  const shown = fields.filter((field) => !hidden.includes(field)).map(({ path }) => path);
  const isByTool = choices.every(({ tools, gate }) => tools && !gate);
  return {
    hook,
    reads: [...new Set([...shown, ...masked.map((path) => `${path}_chars`)])],
    masked,
    tools: isByTool ? [...new Set(choices.flatMap(({ tools = [] }) => tools))] : undefined,
    firstText: choices.every(({ firstText }) => firstText) || undefined,
  };
}

/** One subscription for each hook, which covers every choice of that hook. */
export function planHooks(choices: readonly HookManifest[], keepsText: boolean): HookPlan[] {
  return [...new Set(choices.map(({ hook }) => hook))].map((hook) =>
    planHook(
      hook,
      choices.filter((choice) => choice.hook === hook),
      keepsText,
    ),
  );
}
