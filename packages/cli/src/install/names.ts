import { PluginError } from "@hermes/plugin-sdk";
import { isTaken } from "../files.ts";
import type { Invocation } from "../invocation.ts";
import { shellWord } from "../terminal.ts";
import { pluginFolder } from "./installed.ts";
import type { Project } from "./records.ts";

/** The plugin that `word` names, by its own name or its package's. */
export function pluginNamed({ plugins }: Project, word: string): string {
  return Object.keys(plugins).find((name) => plugins[name]?.package === word) ?? word;
}

export function notAdded(
  invocation: Invocation,
  { plugins }: Project,
  name: string,
  verb: string,
): PluginError {
  const { home } = invocation;
  const added = Object.keys(plugins).join(", ") || "none";
  return new PluginError(
    "failed",
    isTaken(pluginFolder(home, name))
      ? `${name} was not added by this command; use: ${invocation.withHome(`hermes plugins ${verb} ${shellWord(name)}`)}`
      : `${name} is not installed in ${home}; the plugins there are: ${added}`,
  );
}
