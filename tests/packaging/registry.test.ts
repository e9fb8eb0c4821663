import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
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

async function release(source: string): Promise<void> {
  const tarball = join(folder().path, "package.tgz");
  await asUser(source, ["pnpm", "pack", "--out", tarball]);
  await registry.publish(tarball);
}

beforeAll(async () => {
  registry = await startVerdaccio(folder().path);
  project = folder({ "package.json": "{}", ".npmrc": `@hermes:registry=${registry.url}\n` });
  for (const name of ["plugin-sdk", "host-hermes", "cli", "stop-ledger", "error-ledger"]) {
    await release(join(repository, "packages", name));
  }
});
afterAll(() => registry?.close());

it("brings one plugin with the SDK and its library, and nothing else", async () => {
  await asUser(project.path, ["npm", "install", "@hermes/stop-ledger"]);
  expect(packagesIn(project.path)).toEqual(["@hermes/plugin-sdk", "@hermes/stop-ledger", "zod"]);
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
  expect(packagesIn(join(home.path, "node-plugins"))).toEqual([
    "@hermes/plugin-sdk",
    "@hermes/stop-ledger",
    "zod",
  ]);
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
