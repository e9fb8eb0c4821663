import { PluginError } from "@hermes/plugin-sdk";
import { isTaken } from "../files.ts";
import { pluginFolder } from "./installed.ts";
import type { Project } from "./records.ts";

/** The plugin that `word` names, by its own name or its package's. */
export function pluginNamed({ plugins }: Project, word: string): string {
  return Object.keys(plugins).find((name) => plugins[name]?.package === word) ?? word;
}

export function notAdded(
  home: string,
  { plugins }: Project,
  name: string,
  verb: string,
): PluginError {
  const added = Object.keys(plugins).join(", ") || "none";
  return new PluginError(
    "failed",
    isTaken(pluginFolder(home, name))
      ? `${name} was not added by this command; use "hermes plugins ${verb} ${name}"`
      : `${name} is not installed in ${home}; the plugins there are: ${added}`,
  );
}
