import { mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { useFolders } from "../cli/support.ts";
import { asUser, copyRepository } from "./support.ts";

const folder = useFolders();
const clone = folder();
const PATH = join(folder().path, "bin");

beforeAll(async () => {
  await copyRepository(clone.path);
  // No pnpm, git or Python: only Node, npm and what their launcher scripts call.
  mkdirSync(PATH);
  for (const name of ["node", "npm", "sh", "sed", "dirname", "uname", "readlink"]) {
    const { stdout } = await asUser(clone.path, ["sh", "-c", `command -v ${name}`]);
    symlinkSync(realpathSync(stdout.trim()), join(PATH, name));
  }
});

it("shows the reports with only Node and npm, and ends with the command to add them", async () => {
  const { stdout } = await asUser(clone.path, ["npm", "start"], { PATH });
  expect(stdout).toMatch(/Stopped turns.*telegram +4 .*Provider errors.*rate_limit/s);
  expect(stdout).toMatch(/> \/overview\nOverview, last 7 days.*^Provider errors +6$/ms);
  expect(stdout.trimEnd().split("\n").at(-1)).toMatch(/npm start -- add stop-ledger/);
});

it("builds nothing the second time, and takes paths from where it was typed", async () => {
  const elsewhere = folder();
  const start = ["npm", "--prefix", clone.path, "--silent", "start"];
  const { stderr } = await asUser(
    elsewhere.path,
    [...start, "--", "add", "stop-ledger", "--yes", "--home", "here"],
    { PATH },
  );
  expect(stderr).not.toMatch(/Installing|Building/);
  expect(elsewhere.read("here/config.yaml")).toContain("stop-ledger");
  await expect(asUser(elsewhere.path, [...start, "list", "--home=here"], { PATH })).rejects.toThrow(
    "npm took --home",
  );
});

it("gives a scaffold the SDK's types, though the quick build wrote none", async () => {
  expect(clone.read("packages/plugin-sdk/dist/index.d.ts")).toBe("");
  const elsewhere = folder();
  const cli = join(clone.path, "packages/cli/dist/bin.js");
  await asUser(elsewhere.path, [process.execPath, cli, "new", "my-ledger"]);
  const tarball = JSON.parse(elsewhere.read("my-ledger/package.json")).devDependencies[
    "@hermes/plugin-sdk"
  ].replace("file:", "my-ledger/");
  const file = "package/dist/turns/chat-log.d.ts";
  const { stdout } = await asUser(elsewhere.path, ["tar", "-xzOf", tarball, file]);
  expect(stdout).toContain("const turn: z.ZodObject<");
});
