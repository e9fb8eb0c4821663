import { join } from "node:path";
import { isRecord, PluginError } from "@hermes/plugin-sdk";
import type { PluginManifest } from "@hermes/plugin-sdk/host";
import { parseDocument, stringify } from "yaml";
import { namesIn, readSmallFile } from "../files.ts";
import type { PackageFolder } from "../packages/manifest.ts";

// What an export holds for people rather than for Hermes.

export const CATALOG_FILE = "catalog-entry.yaml";
export const NOTICES_FILE = "THIRD-PARTY-NOTICES.txt";

export function licenceOf({ folder }: PackageFolder): string | undefined {
  const name = namesIn(folder).find((each) => /^(?:licen[cs]e|copying)(?:$|[.-])/i.test(each));
  return name && readSmallFile(join(folder, name));
}

/** Most licences ask that their text travels with the code. */
export function notices(packages: readonly PackageFolder[]): string {
  const sections = packages.map((each) => {
    const { name, version, license = "no licence stated" } = each.manifest;
    const text = licenceOf(each)?.trim() ?? "Its package holds no licence file.";
    return `== ${name} ${version} (${license})\n\n${text}\n`;
  });
  return ["The code in node/ includes these packages.\n", ...new Set(sections.sort())].join("\n");
}

function readYaml(file: string): Record<string, unknown> {
  const document = parseDocument(readSmallFile(file)?.replace(/\r\n?/g, "\n") ?? "");
  const value: unknown = document.errors.length === 0 && (document.toJS() ?? {});
  if (isRecord(value)) return value;
  const fault = document.errors[0]?.message.split(":\n")[0] ?? "it is not a mapping";
  throw new PluginError("refused", `${file} cannot be read (${fault}); correct or delete it`);
}

/** A draft for Hermes' plugin catalog. What the author filled in under `earlier` is kept. */
export function catalogEntry(manifest: PluginManifest, draft: string, earlier: string): string {
  const { version, provides_hooks } = readYaml(join(draft, "plugin.yaml"));
  const required = Object.entries(manifest.secrets).filter(([, secret]) => secret.required);
  const entry = {
    name: manifest.name,
    repo: "",
    sha: "",
    maintainer: "",
    tier: "community",
    category: "general",
    docs_url: "",
    platforms: [],
    ...readYaml(join(earlier, CATALOG_FILE)),
    version,
    description: `${manifest.description.replace(/\.$/, "")}. Runs in a background Node process, 20.19 or later.`,
    capabilities: {
      provides_tools: [],
      provides_hooks,
      provides_middleware: [],
      requires_env: required.map(([name]) => name),
    },
  };
  return `# A draft of plugin-catalog/${manifest.name}.yaml, for a pull request to Hermes.
# Fill in repo (https), sha (the full commit) and maintainer, and check category.
${stringify(entry, { version: "1.1", lineWidth: 0 })}`;
}
