import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CompilerState, Extractor, ExtractorConfig } from "@microsoft/api-extractor";
import { root } from "../workspace.mjs";
import { fenced, paragraphs } from "./markdown.ts";
import { entryPoints, type Package } from "./packages.ts";

const compilerOptions = {
  target: "ES2023",
  lib: ["ES2023"],
  module: "NodeNext",
  types: ["node"],
  typeRoots: [join(root, "node_modules", "@types")],
  // Inside the SDK this would be a local star export, which API Extractor cannot report.
  paths: {
    "@hermes/plugin-sdk/zod": [join(root, "packages/plugin-sdk/node_modules/zod/index.d.ts")],
  },
  strict: true,
  skipLibCheck: true,
};

function declarationFile({ folder }: Package, file: string): string {
  const path = join(folder, file.replace(/\.js$/, ".d.ts"));
  if (!existsSync(path)) throw new Error(`${path} is missing; run "npm run build"`);
  return path;
}

function configure({ folder }: Package, entry: string, scratch: string): ExtractorConfig {
  return ExtractorConfig.prepare({
    configObject: {
      projectFolder: folder,
      mainEntryPointFilePath: entry,
      newlineKind: "lf",
      compiler: { overrideTsconfig: { compilerOptions, files: [entry] } },
      apiReport: {
        enabled: true,
        reportFileName: "entry",
        reportFolder: scratch,
        reportTempFolder: scratch,
        includeForgottenExports: true,
      },
    },
    configObjectFullPath: undefined,
    packageJsonFullPath: join(folder, "package.json"),
  });
}

/** API Extractor's report as single declarations, without imports, comments or a hook's prose. */
function declarationsIn(report: string): string[] {
  return report
    .slice(0, report.lastIndexOf("```"))
    .split(/^\/\/ @(?:public|beta|alpha|internal).*\n/m)
    .slice(1)
    .map((declaration) =>
      declaration
        .replace(/^ *(?:\/\/.*)?\n/gm, "")
        .replace(/^( *readonly about): ".*";$/gm, "$1: string;")
        // It leaves the members of a type argument flush left.
        .replace(/< +\{/g, "<{")
        .replace(/\n(?=(?!export )\w+\??:)/g, "\n    ")
        .trim(),
    );
}

function render(entries: { specifier: string; declarations: string[] }[]): string {
  const isExport = (declaration: string): boolean => /^export /m.test(declaration);
  const all = new Set(entries.flatMap(({ declarations }) => declarations));
  const reached = [...all].filter((each) => !isExport(each) && !all.has(`export ${each}`));
  return paragraphs(
    ...entries.flatMap(({ specifier, declarations }) => [
      `## ${specifier}`,
      fenced("ts", declarations.filter(isExport).join("\n")),
    ]),
    reached.length > 0 &&
      paragraphs("## What those refer to", fenced("ts", reached.sort().join("\n"))),
  );
}

/** For each package, what its entry points export and every type that those reach. */
export function typeReports(packages: Package[]): string[] {
  const scratch = mkdtempSync(join(tmpdir(), "hermes-api-"));
  const additionalEntryPoints = packages.flatMap((each) =>
    entryPoints(each).map(({ file }) => declarationFile(each, file)),
  );
  // One compiler for every entry point: starting it is most of the cost.
  let compilerState: CompilerState | undefined;
  const extract = (owner: Package, file: string): string[] => {
    const config = configure(owner, declarationFile(owner, file), scratch);
    compilerState ??= CompilerState.create(config, { additionalEntryPoints });
    Extractor.invoke(config, {
      compilerState,
      localBuild: true,
      messageCallback(message) {
        message.handled = true;
      },
    });
    const report = readFileSync(join(scratch, "entry.api.md"), "utf8");
    return [...(report.match(/^export \* from .*$/gm) ?? []), ...declarationsIn(report)];
  };
  try {
    return packages.map((owner) =>
      render(
        entryPoints(owner)
          .filter(({ specifier }) => !specifier.endsWith("/internal"))
          .map(({ specifier, file }) => ({
            specifier,
            declarations: extract(owner, file),
          })),
      ),
    );
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
