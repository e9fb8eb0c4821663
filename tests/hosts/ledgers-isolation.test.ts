import { describe, expect, it } from "vitest";
import { buildsForSlowSuite, isRunning, needs, useHermes, waitFor } from "./support/index.ts";
import { waitForRow } from "./support/ledgers.ts";

describe.each(buildsForSlowSuite())("ledgers under isolation: host in Hermes $version", (build) => {
  const isolates = build.has("plugins.isolation");
  const hermes = useHermes(build, {
    config: { plugins: { isolation: "host" } },
    plugins: isolates ? ["stop-ledger", "stream-speed"] : [],
    start: isolates,
  });

  it("record, and answer in a code block", async (context) => {
    needs(context, build, "plugins.isolation");
    hermes.model.when("Take your time", { text: "Well", hang: true });
    const chat = hermes.telegram.dm();
    await chat.ask("Hello");
    chat.send("Take your time");
    await hermes.model.waitForRequest("Take your time");
    await chat.ask("/stop");
    await waitForRow(hermes.home, "stop-ledger", { cause: "stop" });
    await waitForRow(hermes.home, "stream-speed", { finished: true });
    const reply = await chat.ask("/stop-log", /^telegram +1 /m);
    expect(reply.entities.map(({ type }) => type)).toContain("pre");
  });

  it("share one Node below the plugin host, which ends with the gateway", async (context) => {
    needs(context, build, "plugins.isolation");
    const [node, ...others] = hermes.gateway.nodeProcesses();
    expect(others).toEqual([]);
    expect(node?.parentPid).toBeGreaterThan(0);
    expect(node?.parentPid).not.toBe(hermes.gateway.pid);
    await hermes.gateway.stop();
    await waitFor(() => !isRunning(Number(node?.pid)), "Node to exit");
  });
});
