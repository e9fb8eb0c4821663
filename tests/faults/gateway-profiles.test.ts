import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { Home } from "../hosts/support/home.ts";
import { builds, needs, TelegramMock, useHermes } from "../hosts/support/index.ts";
import { filesHolding } from "../hosts/support/ledgers.ts";
import { baseConfig, baseEnv, baseFiles } from "../hosts/support/settings.ts";
import {
  addTestPlugins,
  doctorSaying,
  expectRecordedOnce,
  finishTurn,
  witnessed,
} from "./gateway-support.ts";

describe.each(builds)("two profiles in one gateway of Hermes $version", (build) => {
  const hermes = useHermes(build, {
    config: { gateway: { multiplex_profiles: true } },
    start: false,
  });

  // Hermes 0.19 loads the default profile's plugins only. This member tells the builds apart.
  const PLUGINS_BY_PROFILE = "ctx.on_unload";

  async function startProfiles() {
    const workBot = await TelegramMock.start();
    onTestFinished(() => workBot.close());
    workBot.token = "4343:mock";
    hermes.scratch.allowPort(workBot.port);
    const work = new Home(join(hermes.home.path, "profiles", "work"));
    work.configure(baseConfig(build, hermes.model, workBot));
    for (const [file, text] of Object.entries(baseFiles(build))) work.write(file, text);
    const profiles = [
      { name: "home", home: hermes.home, bot: hermes.telegram },
      { name: "work", home: work, bot: workBot },
    ];
    for (const { name, home, bot } of profiles) {
      const variables = { ...baseEnv(bot), WITNESS_SECRET: `secret-of-${name}` };
      home.write(
        ".env",
        Object.entries(variables)
          .map((pair) => `${pair.join("=")}\n`)
          .join(""),
      );
      await addTestPlugins(hermes, home);
    }
    await hermes.gateway.start();
    return profiles;
  }

  if (!build.has(PLUGINS_BY_PROFILE)) {
    it("keeps the other profile's turns and commands from the default's plugins", async () => {
      const [home, work] = await startProfiles();
      await finishTurn(hermes, "words-of-work", work.bot);
      await expectRecordedOnce(home.home, [await finishTurn(hermes, "", home.bot)]);
      expect([witnessed(home.home).length, witnessed(work.home).length]).toEqual([1, 0]);
      expect(filesHolding(join(home.home.path, "plugin-data"), "-of-work")).toEqual([]);
      expect((await work.bot.dm().ask("/witness all")).text).toMatch(/belongs to another profile/);
      expect((await home.bot.dm().ask("/witness all")).text).toMatch(/^turn +1$/m);
      await doctorSaying(hermes, /another profile's turns are ignored/);
    });
  }

  it("lets no row or secret cross", async (context) => {
    needs(context, build, PLUGINS_BY_PROFILE);
    const profiles = await startProfiles();
    for (let round = 0; round < 2; round++) {
      await Promise.all(
        profiles.map(async ({ name, home, bot }) =>
          expectRecordedOnce(home, [await finishTurn(hermes, `words-of-${name}`, bot)]),
        ),
      );
    }
    for (const { name, home, bot } of profiles) {
      const other = name === "home" ? "work" : "home";
      expect(witnessed(home).map(({ secret }) => secret)).toEqual(
        Array(2).fill(`secret-of-${name}`),
      );
      expect(filesHolding(join(home.path, "plugin-data"), `-of-${other}`)).toEqual([]);
      expect(filesHolding(join(home.path, "node-plugins", "status"), "-of-")).toEqual([]);
      expect((await bot.dm().ask("/witness all")).text).toMatch(/^turn +2$/m);
      expect((await bot.dm().ask("/witness-env")).text).toBe("leaks 0");
      await doctorSaying(hermes, /witness 1[\s\S]*no errors, no dropped events/, home);
    }
    expect(hermes.gateway.nodeProcesses()).toHaveLength(2);
  });
});
