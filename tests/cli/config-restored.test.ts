import { expect, it, vi } from "vitest";
import { succeeded } from "../hosts/support/process.ts";
import { type CliHome, useFolders } from "./support.ts";

vi.setConfig({ testTimeout: 300_000 });

const folder = useFolders();

async function each(home: CliHome, ...lines: string[]): Promise<void> {
  for (const line of lines) succeeded(await home.cli(line.split(" ")), line);
}

it.each([
  "# mine\nmodel: x\n",
  "",
  "plugins:\n  isolation: host # why\nmodel: x\n",
  "plugins: {}\n",
  "plugins:\n  enabled: []\n",
  "plugins:\n  enabled: null\n",
  "plugins:\n  enabled:\nmodel: x\n",
  "plugins: ~ # none\n",
])("gives back %j when the last plugin leaves", async (config) => {
  const home = folder({ "config.yaml": config });
  await each(home, "record --yes pre_command");
  expect(home.config().plugins).toMatchObject({ enabled: ["hook-recorder"] });
  await each(home, "record --stop");
  expect(home.read("config.yaml")).toBe(config);
});

it("leaves no config.yaml where there was none, whichever plugin leaves last", async () => {
  const home = folder();
  await each(home, "add --yes stop-ledger", "record --yes pre_command", "remove stop-ledger");
  expect(home.config().plugins).toEqual({ enabled: ["hook-recorder"] });
  await each(home, "record --stop");
  expect(Object.keys(home.snapshot())).toEqual(["plugins"]);
});

it("keeps the settings that were written meanwhile", async () => {
  const home = folder();
  await each(home, "add --yes stop-ledger");
  const entries = "  entries: {stop-ledger: {settings: {history_mb: 1}}}\n";
  home.write("config.yaml", home.read("config.yaml") + entries);
  await each(home, "remove stop-ledger");
  expect(home.read("config.yaml")).toBe(`plugins:\n${entries}`);
});
