import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { askRoute } from "./support/dashboard.ts";
import { addPlugins } from "./support/home.ts";
import { buildsForSlowSuite, type Hermes, useHermes, waitFor } from "./support/index.ts";
import { hasPostgres, usePostgres } from "./support/postgres.ts";
import { run, succeeded } from "./support/process.ts";

const ROWS = "plugin-data/usage-ledger/usage.jsonl";
const SPOOL = "plugin-data/usage-ledger/spool";
// A title is asked for at a time of Hermes' choosing, which may be as it stops.
const config = { auxiliary: { title_generation: { enabled: false } } };

describe.skipIf(!hasPostgres).each(buildsForSlowSuite())(
  "two homes of Hermes $version on one PostgreSQL",
  (build) => {
    const server = usePostgres();
    const choose = ({ home, scratch }: Hermes, instance: string) => {
      scratch.allowPort(server.port);
      const store = `HERMES_PLUGINS_STORE=\${DATABASE}?instance=${instance} # shared`;
      home.write(".env", `DATABASE=${server.url}\n${store}\n`);
    };
    // One has used files, and the other has the store from its start.
    const laptop = useHermes(build, { plugins: ["usage-ledger"], config, start: false });
    const office = useHermes(build, {
      config,
      prepare(hermes) {
        choose(hermes, "office");
        return addPlugins(hermes.home, ["usage-ledger", "overview"]);
      },
    });
    let shown = "";
    async function cli({ home }: Hermes, ...args: string[]) {
      const result = await home.cli(args);
      shown += result.output;
      return result;
    }
    async function turn({ model, telegram }: Hermes, text: string) {
      model.when(text, `Done: ${text}`);
      await telegram.dm().ask(text, `Done: ${text}`);
    }
    const served = ({ model }: Hermes) => model.requests.filter(({ usage }) => usage).length;
    const spooled = ({ home }: Hermes) =>
      existsSync(join(home.path, SPOOL)) ? readdirSync(join(home.path, SPOOL)) : [];
    const expectEachCallOnce = () =>
      waitFor(async () => {
        const counts = await server.sql(
          "select instance, count(*) from hermes_plugins.plugin_rows group by 1 order by 1",
        );
        return counts.join() === `laptop|${served(laptop)},office|${served(office)}`;
      }, "one row for each call that the providers served");

    it("keeps to files and says so, while the store is chosen and its driver is missing", async () => {
      expect(existsSync(join(laptop.home.path, "node-plugins/node_modules/pg"))).toBe(false);
      choose(laptop, "laptop");
      await laptop.gateway.start();
      await turn(laptop, "On files");
      const told = () => laptop.telegram.dm().botMessages.map(({ text }) => text);
      await waitFor(() => /this home's files.*store install/.test(told().join()), "the notice");
      await waitFor(() => laptop.home.rows(ROWS).length > 0, "the row");
      const { code, stdout } = await cli(laptop, "doctor");
      expect([code, stdout]).toEqual([1, expect.stringContaining("Hermes lacks its driver")]);
    });

    it("copies a home's rows in once, and deletes none", async () => {
      succeeded(await cli(laptop, "store", "install"), "store install");
      await laptop.gateway.restart();
      await turn(laptop, "Before the copy");
      const [file, count] = [laptop.home.read(ROWS), laptop.home.rows(ROWS).length];
      expect((await cli(laptop, "doctor")).stdout).toContain("store copy in");
      expect((await cli(laptop, "store", "copy", "in")).stdout).toContain(`copied ${count} row`);
      expect((await cli(laptop, "store", "copy", "in")).stdout).toContain(
        `copied 0 rows, ${count} already there`,
      );
      expect(laptop.home.read(ROWS)).toBe(file);
      const { stdout } = await cli(laptop, "doctor");
      expect(stdout).toMatch(/data is shared through PostgreSQL at .* as the instance laptop/);
      expect(stdout).not.toContain("store copy in");
    });

    it("gives one report in either home", async () => {
      await turn(office, "At the office");
      await expectEachCallOnce();
      const { text } = await office.telegram.dm().ask("/spend instances", /Model spend/);
      expect(text).toMatch(/laptop.*office|office.*laptop/s);
      for (const hermes of [laptop, office]) {
        const { total } = JSON.parse((await cli(hermes, "run", "/spend all", "--json")).stdout);
        expect(total.calls).toBe(served(laptop) + served(office));
      }
      const report = async (hermes: Hermes) =>
        succeeded(await cli(hermes, "report", "all"), "report").stdout;
      const tableIn = (text: string) => text.split("\n").filter((line) => /mock-model/.test(line));
      const [one, other] = [tableIn(await report(laptop)), tableIn(await report(office))];
      expect(one.join()).toMatch(new RegExp(` ${served(laptop) + served(office)} `));
      expect(other).toEqual(one);
      expect(office.home.read(ROWS)).toBe("");
    });

    it("counts once the profiles that share the database", async () => {
      office.home.write("profiles/twin/.env", office.home.read(".env"));
      const { text } = await office.telegram.dm().ask("/spend profiles", /Model spend/);
      expect(text).toContain("default+twin");
      const { total } = JSON.parse((await cli(office, "run", "/spend profiles", "--json")).stdout);
      expect(total.calls).toBe(served(laptop) + served(office));
    });

    it("shows both homes in the dashboard's tab, and opens a profile that has no driver", async () => {
      const { view } = await askRoute(office, "/api/plugins/overview/data");
      const calls = view.ledgers[0].figures.find(({ name }) => name === "calls");
      expect(calls.text).toBe(`${served(laptop) + served(office)}`);
      const twin = await askRoute(office, "/api/plugins/overview/data?profile=twin");
      expect(twin.view).toMatchObject({ ledgers: [], warnings: [] });
    });

    it("goes on while the database is away, and sends the spool after a restart", async () => {
      await server.stop();
      await Promise.all([turn(laptop, "In the dark"), turn(office, "In the dark")]);
      await waitFor(() => spooled(laptop).length > 0 && spooled(office).length > 0, "the spools");
      const { code, stdout } = await cli(office, "doctor");
      expect([code, stdout]).toEqual([1, expect.stringMatching(/is away.*rows are spooled/s)]);
      await laptop.gateway.stop();
      await server.start();
      await laptop.gateway.start();
      await expectEachCallOnce();
      await waitFor(() => [laptop, office].flatMap(spooled).length === 0, "the spools to empty");
    });

    it("copies every instance's rows out, once", async () => {
      await Promise.all([laptop.gateway.stop(), office.gateway.stop()]);
      for (const _ of [1, 2]) succeeded(await cli(laptop, "store", "copy", "out"), "the copy");
      expect(laptop.home.rows(ROWS)).toHaveLength(served(laptop) + served(office));
      await expectEachCallOnce();
    });

    it("has put the password in no file, log or message", async () => {
      const roots = [laptop, office].map(({ scratch }) => scratch.root);
      const args = ["-rlF", "--exclude=.env", "--devices=skip", server.password, ...roots];
      expect(await run("grep", args)).toMatchObject({ code: 1, stdout: "" });
      for (const { gateway, telegram } of [laptop, office]) {
        shown += gateway.logs() + telegram.dm().botMessages.map(({ text }) => text);
      }
      expect(shown).toContain("is away");
      expect(shown).not.toContain(server.password);
    });
  },
);
