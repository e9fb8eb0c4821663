import { describe, expect, it, type TestContext } from "vitest";
import { builds, type Hermes, useHermes } from "../hosts/support/index.ts";
import { addTestPlugins, doctorSaying, expectRecordedOnce, finishTurn } from "./gateway-support.ts";
import { report, whileReadOnly } from "./support.ts";

// The pinned 0.22 build has no translations, and shows a message's key.
const TURN_FAILED = /Read-only file system|turn_error/;

/** Hermes saves a chat's session before it asks the model. Returns what it replies instead. */
async function failedTurn(hermes: Hermes): Promise<string> {
  const reply = await hermes.telegram.group({ id: -700 }).ask("Never saved", TURN_FAILED);
  expect(JSON.stringify(hermes.model.requests)).not.toContain("Never saved");
  return reply.text;
}

const inReadOnlyHome = <T>(context: TestContext, hermes: Hermes, work: () => Promise<T>) =>
  whileReadOnly(context, [hermes.home.path], work);

describe.each(builds)("a wholly read-only home on Hermes $version", (build) => {
  describe("without plugins", () => {
    const hermes = useHermes(build);

    it("finishes no turn, in the gateway or the CLI", async (context) => {
      await finishTurn(hermes);
      await inReadOnlyHome(context, hermes, async () => {
        const reply = await failedTurn(hermes);
        const { output } = await hermes.run(["chat", "-q", "Never started"]);
        expect(output).toContain("Read-only file system");
        expect(JSON.stringify(hermes.model.requests)).not.toContain("Never started");
        report(`a read-only home without plugins, on ${build.version}`, { reply });
      });
    });
  });

  describe("with plugins", () => {
    const hermes = useHermes(build, { prepare: addTestPlugins });

    it("fails in the same way, has doctor name it, and recovers", async (context) => {
      const before = await finishTurn(hermes);
      await expectRecordedOnce(hermes.home, [before]);
      await inReadOnlyHome(context, hermes, async () => {
        await failedTurn(hermes);
        expect((await doctorSaying(hermes, /file system is read-only/)).code).toBe(1);
      });
      await expectRecordedOnce(hermes.home, [before, await finishTurn(hermes)]);
    });
  });
});
