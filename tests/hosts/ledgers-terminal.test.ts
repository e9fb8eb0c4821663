import { describe, expect, it } from "vitest";
import {
  buildsForSlowSuite,
  needs,
  useHermes,
  waitFor,
  withClassicCli,
  withTui,
} from "./support/index.ts";
import { ledgerFile, waitForRow } from "./support/ledgers.ts";

describe.each(buildsForSlowSuite())("ledgers in the terminal of Hermes $version", (build) => {
  const hermes = useHermes(build, { plugins: ["stop-ledger", "command-ledger"], start: false });

  it("records a stop from the TUI, and reports it there", async (context) => {
    needs(context, build, "a working TUI");
    hermes.model.when("Take your time", { text: "Well", hang: true });
    await withTui(hermes, async (tui) => {
      const { session_id } = await tui.call("session.create");
      await tui.call("prompt.submit", { session_id, text: "Take your time" });
      await hermes.model.waitForRequest("Take your time");
      await tui.call("session.interrupt", { session_id });
      await waitForRow(hermes.home, "stop-ledger", { platform: "tui" });
      // At `message.complete` the session still counts as running.
      const isOver = () => /message\.complete.*session\.info/.test(tui.events().join());
      await waitFor(isOver, "the turn to end");
      const { output } = await tui.call("slash.exec", { session_id, command: "/stop-log" });
      expect(output).toMatch(/^tui +1 /m);
    });
    // Closing the TUI is not a second stop.
    expect(hermes.home.rows(ledgerFile("stop-ledger"))).toHaveLength(1);
  });

  it("answers in the classic CLI with plain text", async () => {
    await withClassicCli(hermes, async (cli) => {
      expect(await cli.enter("/stop-log help", /recent[\s\S]*❯/)).not.toContain("```");
    });
  });

  it("records the classic CLI's commands, down to the one that ends it", async (context) => {
    needs(context, build, "pre_command");
    hermes.home.write(ledgerFile("command-ledger"), "");
    await withClassicCli(hermes, async (cli) => {
      await cli.enter("/version", "Python");
      expect(await cli.enter("/command-log", /\/version +1 +100%/)).not.toContain("```");
    });
    await waitForRow(hermes.home, "command-ledger", { command: "quit", surface: "cli" });
    expect(hermes.scratch.refused()).toEqual([]);
  });
});
