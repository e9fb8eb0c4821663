import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { withScopedNeeds } from "../../packages/cli/src/packages/own-packages.ts";
import { useFolders } from "../cli/support.ts";
import { repository } from "../hosts/support/process.ts";
import { asUser, type Registry, startVerdaccio } from "./support.ts";

const folder = useFolders();
const recording = join(repository, "tests/fixtures/hermes-0.22/ledgers.jsonl");
const STOPS = "plugin-data/stop-ledger/stops.jsonl";
let registry: Registry;
let project;

const packagesIn = (path: string): string[] =>
  readdirSync(join(path, "node_modules"))
    .filter((name) => !name.startsWith("."))
    .flatMap((name) =>
      name.startsWith("@")
        ? readdirSync(join(path, "node_modules", name)).map((inner) => `${name}/${inner}`)
        : name,
    );

/** Every package in the project is the ledger, the SDK, or a library that those two lead to. */
function expectOnlyTheLedger(path: string): void {
  const needed = new Set(["@hermes/plugin-sdk", "@hermes/stop-ledger"]);
  for (const name of needed) {
    const manifest = JSON.parse(
      readFileSync(join(path, "node_modules", name, "package.json"), "utf8"),
    );
    const libraries = Object.keys(manifest.dependencies ?? {}).filter(
      (each) => !each.startsWith("@hermes/"),
    );
    for (const library of libraries) needed.add(library);
  }
  expect(packagesIn(path).sort()).toEqual([...needed].sort());
}

async function release(source: string): Promise<void> {
  const tarball = join(folder().path, "package.tgz");
  await asUser(source, ["pnpm", "pack", "--out", tarball]);
  await registry.publish(tarball);
}

beforeAll(async () => {
  registry = await startVerdaccio(folder().path);
  project = folder({ "package.json": "{}", ".npmrc": `@hermes:registry=${registry.url}\n` });
  for (const { folder: source } of withScopedNeeds(["cli", "stop-ledger", "error-ledger"])) {
    await release(source);
  }
});
afterAll(() => registry?.close());

it("brings one plugin with the SDK and their libraries, and nothing else", async () => {
  await asUser(project.path, ["npm", "install", "@hermes/stop-ledger"]);
  expectOnlyTheLedger(project.path);
  project.write(
    "use.mjs",
    `import plugin from "@hermes/stop-ledger";
     import { Dispatcher } from "@hermes/plugin-sdk/host";
     const dispatcher = new Dispatcher({ name: "mine", home: "data" });
     dispatcher.load(plugin);
     dispatcher.emit("agent_loop_stopped", { platform: "mine", reason: "stop" });
     console.log((await dispatcher.command("/stop-log")).parts[0]);`,
  );
  expect((await asUser(project.path, [process.execPath, "use.mjs"])).stdout).toMatch(/mine +1 +1 /);
});

it("keeps the data whole when update brings a new release", async () => {
  await asUser(project.path, ["npm", "install", "@hermes/cli"]);
  const home = folder();
  const cli = (...args: string[]) =>
    asUser(project.path, [
      join(project.path, "node_modules/.bin/hermes-plugins"),
      "--home",
      home.path,
      ...args,
    ]);
  await cli("add", "stop-ledger", "--yes");
  expectOnlyTheLedger(join(home.path, "node-plugins"));
  await cli("replay", recording);
  const rows = home.read(STOPS);

  const next = folder();
  cpSync(join(project.path, "node_modules/@hermes/stop-ledger"), next.path, { recursive: true });
  const { devDependencies: _, ...manifest } = JSON.parse(next.read("package.json"));
  next.write("package.json", JSON.stringify({ ...manifest, version: "9.0.0" }));
  next.write("dist/index.js", next.read("dist/index.js").replace("Stopped turns", "Halted turns"));
  await release(next.path);

  expect((await cli("update")).stdout).toContain(
    `Updated stop-ledger from ${manifest.version} to 9.0.0`,
  );
  expect(home.read(STOPS)).toBe(rows);
  expect((await cli("run", "/stop-log all")).stdout).toMatch(/Halted turns.*telegram +2 /s);
});
