import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SDK } from "../packages/manifest.ts";
import { ownPackage, sdkPackage } from "../packages/own-packages.ts";

export const KINDS = ["ledger", "plugin", "tool"] as const;

export interface Scaffold {
  kind: (typeof KINDS)[number];
  name: string;
  packageName: string;
  /** The SDK's tarball, relative to the package. A package of the monorepo has none. */
  sdkTarball?: string | undefined;
}

const DESCRIPTIONS = {
  ledger: "Records which tools the agent calls, and how long they take",
  plugin: "Counts tool calls, and blocks the tools that you list",
  tool: "Lets the agent roll dice",
};

/** The versions that the monorepo's own checks run on. Later majors need Node 22. */
const TOOLS = {
  "@types/node": "^20.19.43",
  tsup: "^8.5.1",
  typescript: "~5.9.3",
  vitest: "^4.1.12",
};

const json = (value: unknown): string => `${JSON.stringify(value, undefined, 2)}\n`;

/** The templates are working packages named my-ledger, my-plugin and my-tool. */
function template(path: string, { name, packageName, sdkTarball }: Scaffold): string {
  const words: Record<string, string> = {
    "my-package": packageName,
    "my-source": sdkTarball ? packageName : name,
    "my-log": name.replace(/-ledger$/, "-log"),
    "my-year": String(new Date().getFullYear()),
  };
  return readFileSync(join(ownPackage().folder, "templates", path), "utf8").replace(
    /\bmy-(?:ledger|plugin|tool|log|package|source|year)\b/g,
    (word) => words[word] ?? name,
  );
}

function packageJson({ kind, packageName, sdkTarball }: Scaffold): string {
  const { version } = sdkPackage().manifest;
  const outside = {
    scripts: { build: "tsup", test: "tsc && vitest run", prepack: "npm run build" },
    // Optional, so that npm never asks a registry for it: `hermes-plugins add` supplies it.
    peerDependencies: { [SDK]: `^${version}` },
    peerDependenciesMeta: { [SDK]: { optional: true } },
    devDependencies: { [SDK]: `file:${sdkTarball}`, ...TOOLS },
  };
  const inside = {
    scripts: { build: "tsup" },
    peerDependencies: { [SDK]: "workspace:^" },
    devDependencies: { [SDK]: "workspace:^" },
  };
  return json({
    name: packageName,
    version: "0.1.0",
    description: DESCRIPTIONS[kind],
    keywords: ["hermes-plugin", "hermes", ...(kind === "ledger" ? [kind] : [])],
    license: "MIT",
    type: "module",
    sideEffects: false,
    engines: { node: ">=20.19" },
    files: ["dist"],
    exports: { ".": "./dist/index.js", "./package.json": "./package.json" },
    ...(sdkTarball ? outside : inside),
  });
}

const OUTSIDE_FILES = {
  ".gitignore": "node_modules/\ndist/\n",
  "tsconfig.json": json({
    compilerOptions: {
      target: "ES2023",
      lib: ["ES2023"],
      module: "NodeNext",
      types: ["node"],
      strict: true,
      noUncheckedIndexedAccess: true,
      verbatimModuleSyntax: true,
      allowImportingTsExtensions: true,
      skipLibCheck: true,
      noEmit: true,
    },
    include: ["src", "test"],
  }),
  "tsup.config.ts": `import { defineConfig } from "tsup";

export default defineConfig({
  entry: ["src/index.ts"],
  format: "esm",
  target: "node20",
  dts: true,
  // Stack traces then name lines of src/.
  sourcemap: true,
  clean: true,
  removeNodeProtocol: false,
});
`,
};

const CREDIT = "## Credit\n\nWritten for Hermes Plugins.\n";

const INSIDE_FILES = {
  "tsconfig.json": '{ "extends": "../../tsconfig.base.json", "include": ["src"] }\n',
  "tsup.config.ts":
    'import { packageBuild } from "../../tooling/tsup.ts";\n\nexport default packageBuild({ sourcemap: true });\n',
};

/** A new package's files, by path. */
export function scaffoldFiles(scaffold: Scaffold): [string, string][] {
  const { kind, sdkTarball } = scaffold;
  const ending = sdkTarball ? template("develop.md", scaffold) : CREDIT;
  return Object.entries({
    "package.json": packageJson(scaffold),
    "src/index.ts": template(`${kind}/src/index.ts`, scaffold),
    "test/index.test.ts": template(`${kind}/test/index.test.ts`, scaffold),
    "README.md": `${template(`${kind}/README.md`, scaffold)}\n${ending}`,
    LICENSE: sdkTarball
      ? template("licence.txt", scaffold)
      : readFileSync(join(ownPackage().folder, "LICENSE"), "utf8"),
    ...(sdkTarball ? OUTSIDE_FILES : INSIDE_FILES),
  });
}
