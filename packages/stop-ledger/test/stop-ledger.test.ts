import { expect, it } from "vitest";
import { hostFor, storedRows, tableIn } from "../../plugin-sdk/test/ledger/python-parity.ts";
import plugin from "../src/index.ts";

it.each([
  ["", "renewed_lease", "other"],
  ["nonstop", "preset", "other"],
  ["Stopped by user", "", "stop"],
  ["Stop requested", "session-reset", "new"],
])("reads '%s' and '%s' as %s", async (reason, invalidation_reason, cause) => {
  const host = hostFor(plugin);
  await host.emit("agent_loop_stopped", { reason, invalidation_reason });
  expect(storedRows(host, plugin)[0].cause).toBe(cause);
});

it("stores a row for an empty payload, and cuts labels by code point", async () => {
  const host = hostFor(plugin);
  await host.emit("agent_loop_stopped", {});
  await host.emit("agent_loop_stopped", { platform: ` ${"😀".repeat(50)}` });
  const [empty, long] = storedRows(host, plugin);
  expect(empty).toEqual({
    ts: host.now,
    session: "",
    platform: "unknown",
    cause: "other",
    detail: "unknown",
  });
  expect(long.platform).toBe("😀".repeat(40));
  expect(tableIn(await host.command("/stop-log recent"))[2]).toEqual([
    "0s ago",
    "unknown",
    "other",
    "unknown",
    "-",
  ]);
});

it.each([[0], [false], [null], [""], [[]], [{}]])("takes %j for no value", async (value) => {
  const host = hostFor(plugin);
  await host.emit("agent_loop_stopped", { session_key: value, platform: value });
  expect(storedRows(host, plugin)[0]).toMatchObject({ session: "", platform: "unknown" });
});
