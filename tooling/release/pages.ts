import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../workspace.mjs";
import { hookReference } from "./hook-reference.ts";
import { withHostTable } from "./host-table.ts";
import type { LoadedPackage } from "./packages.ts";
import { withDeclaration } from "./readme.ts";

export interface Page {
  file: string;
  text: string;
}

export function textOf(file: string): string {
  return existsSync(file) ? readFileSync(file, "utf8").replaceAll("\r\n", "\n") : "";
}

/** What the pages that come from the source should say. They need no build. */
export function sourcePages(packages: LoadedPackage[]): Page[] {
  const hosts = packages.flatMap(({ host }) => host ?? []);
  const readmes = packages.flatMap(({ folder, plugin }) => {
    const file = join(folder, "README.md");
    return plugin && existsSync(file) ? { file, text: withDeclaration(textOf(file), plugin) } : [];
  });
  const table = join(root, "docs", "hosts.md");
  return [
    { file: join(root, "docs", "hooks.md"), text: hookReference(hosts) },
    { file: table, text: withHostTable(textOf(table), packages) },
    ...readmes,
  ];
}
