import { expect, it } from "vitest";
import { hostFor, storedRows, tableIn } from "../../plugin-sdk/test/ledger/python-parity.ts";
import plugin from "../src/index.ts";

it("drops slashes, and leaves out its own command and all arguments", async () => {
  const host = hostFor(plugin);
  await host.emit("pre_command", { command: "/command-log" });
  await host.emit("pre_command", { command: " //new", alias_used: "/RESET", args_raw: "MARKER" });
  await host.emit("pre_command", {});
  expect(storedRows(host, plugin)[0]).toEqual({
    ts: host.now,
    session: "",
    surface: "unknown",
    platform: "unknown",
    command: "new",
    alias: "reset",
  });
  expect(tableIn(await host.command("/command-log")).map((row) => row.slice(0, 3))).toEqual([
    ["command", "uses", "share"],
    ["/new", "1", "50%"],
    ["/unknown", "1", "50%"],
    ["total", "2", "100%"],
  ]);
});
