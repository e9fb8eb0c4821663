import { cpSync, existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { chromiumPath, launch } from "../report/browser.ts";
import { call, HOSTILE_LABELS, writeRows } from "../report/sample.ts";
import { SAMPLE_DASHBOARD } from "../report/sample-dashboard.ts";
import { askRoute, Dashboard } from "./support/dashboard.ts";
import { Home } from "./support/home.ts";
import { buildsForSlowSuite, needs, succeeded, useHermes } from "./support/index.ts";

const API = "/api/plugins/overview";
const PATIENTLY = { timeout: 120_000 };
const data = (query: object, profile = "") =>
  `${API}/data?${new URLSearchParams({ profile, query: JSON.stringify(query) })}`;

/** As `hermes profile create --clone` and a restored backup do, it leaves node-plugins out. */
function clone({ path }: Home, name: string): Home {
  const copy = join(path, "profiles", name);
  for (const part of ["plugins", "config.yaml"]) {
    cpSync(join(path, part), join(copy, part), { recursive: true });
  }
  return new Home(copy);
}

const FRONT_END = "a dashboard front end";
// A quick run has one dashboard, which must be one with a front end.
const tested = buildsForSlowSuite((build) => build.has(FRONT_END));
/** Hermes' web server imports the TUI's gateway as it starts. */
const SERVER = "a working TUI";

describe.each(tested.filter((build) => !build.has(SERVER)))(
  "Hermes $version, whose web server does not start",
  (build) => {
    const hermes = useHermes(build, SAMPLE_DASHBOARD);

    it("is tested behind its login", (context) => needs(context, build, SERVER));

    it("answers on the route alone, with a profile's own rows and settings", async () => {
      const work = clone(hermes.home, "work");
      work.configure({ timezone: "Asia/Tokyo" });
      writeRows(work, "usage-ledger", [call(Date.now() / 1000 - 60, "only-at-work")]);
      const ask = (path: string) => askRoute(hermes, path);
      const { view, limits } = await ask(data({}));
      expect(view.spending.map(({ name }) => name)).toEqual(["model", "user", "job"]);
      expect(view.warnings).toEqual([]);
      expect(limits).toHaveLength(3);
      const other = await ask(data({}, "work"));
      expect(other.made).toContain("Asia/Tokyo");
      expect(other.view.models.rows.map(([model]) => model)).toEqual(["only-at-work"]);
    });
  },
);

describe.each(tested.filter((build) => build.has(SERVER)))(
  "the dashboard of Hermes $version",
  (build) => {
    const hermes = useHermes(build, SAMPLE_DASHBOARD);
    const dashboard = new Dashboard();
    const hasFrontEnd = build.has(FRONT_END);
    const inHome = (path: string) => join(hermes.home.path, path);

    async function reportOf(window: string, profile = "") {
      const response = await dashboard.get(data({ window }, profile));
      const body = await response.json();
      expect(response.status, body.detail).toBe(200);
      return body;
    }

    beforeAll(async () => {
      const ts = Date.now() / 1000 - 60;
      const rows = HOSTILE_LABELS.map((label, at) =>
        call(ts, "a", { job: `00000000000${at}`, job_name: label }),
      );
      writeRows(clone(hermes.home, "work"), "usage-ledger", rows);
      mkdirSync(inHome("profiles/bare"));
      await dashboard.start(hermes, hasFrontEnd ? "dashboard" : "serve");
    });
    afterAll(() => dashboard.stop());

    it("gives no data to a request without a login", async () => {
      for (const path of [data({}), data({ part: "turns" }), `${API}/profiles`]) {
        for (const token of ["", "mistyped"]) {
          const response = await dashboard.get(path, token);
          expect(response.status).toBe(401);
          expect(await response.text()).not.toMatch(/sample-|work/);
        }
      }
      expect(JSON.stringify(await reportOf("7d"))).toContain("sample-briefing");
      const files = readdirSync(inHome("plugins/overview/dashboard")).filter(
        (name) => name !== "__pycache__",
      );
      expect(files.sort()).toEqual(["api.py", "index.js", "manifest.json", "page.js"]);
      for (const file of files) {
        expect(hermes.home.read(`plugins/overview/dashboard/${file}`)).not.toContain("sample-");
      }
    });

    it("has the figures of /spend, its caps and /turn", async () => {
      const run = async (line: string) =>
        JSON.parse(succeeded(await hermes.home.cli(["run", line, "--json"]), line).stdout);
      const { view, limits } = await reportOf("all");
      const jobs = await run("/spend all jobs");
      const { shares } = view.spending.find(({ name }) => name === "job");
      expect(shares.map(({ label, text }) => [label, text])).toEqual(
        jobs.rows.map(({ job, cost }) => [job, `$${cost.toFixed(2)}`]),
      );
      expect(view.spending.map(({ name }) => name)).toEqual(["model", "user", "job"]);
      expect(view.warnings.filter((line) => line.includes("Left out"))).toEqual([]);
      const [{ use }] = (await run("/spend caps")).caps;
      expect(limits[0]).toMatchObject({
        title: "Cap of $100.00 a month",
        uses: [{ fraction: expect.closeTo(use[0].used / 100) }],
      });
      const { first, total } = await (
        await dashboard.get(data({ part: "turns", order: "slow" }))
      ).json();
      expect(total).toBe(30);
      expect(first.steps).toContainEqual(
        expect.objectContaining({ name: "terminal", duration: "12s" }),
      );
    });

    it("reads a cloned profile by its own rows and settings, and names a ledger that is off", async () => {
      const costIn = async () => (await reportOf("24h", "work")).view.ledgers[0].figures[0].text;
      expect(await costIn()).toBe("$0.05");
      const work = new Home(inHome("profiles/work"));
      const config = work.read("config.yaml");
      const settings = { prices: [{ model: "a", input: 18, output: 20 }] };
      work.configure({
        timezone: "Asia/Tokyo",
        plugins: { disabled: ["error-ledger"], entries: { "usage-ledger": { settings } } },
      });
      expect(await costIn()).toBe("$0.10");
      const { made, view } = await reportOf("24h", "work");
      expect(made).toContain("Asia/Tokyo");
      expect(view.warnings).toContainEqual(
        expect.stringMatching(/^error-ledger: Left out: it is not enabled/),
      );
      work.write("config.yaml", config);
    });

    it.each([
      [data({}, "nobody"), "There is no such profile; use default, bare, work."],
      [data({ window: "7x" }), 'does not take "7x"'],
      [data({ part: "rows" }), "The part must be"],
      [data({ part: "turn", id: "ffff" }), "not on record"],
      [`${API}/data?query=7d`, "must be a JSON object"],
    ])("explains the mistake in %s", async (path, detail) => {
      const response = await dashboard.get(path);
      expect(await response.json()).toEqual({ detail: expect.stringContaining(detail) });
      expect(response.status).toBe(400);
    });

    describe("in Chromium", () => {
      let browser: Browser | undefined;
      /** What the page throws, and every request that leaves the dashboard. */
      const faults: string[] = [];

      beforeEach(({ skip }) => {
        skip(!chromiumPath, "SKIPPED: no Chromium on PATH or in CHROMIUM_BIN");
        skip(!hasFrontEnd, `SKIPPED: Hermes ${build.version} ships no front end`);
      });
      afterEach(async () => {
        for (const context of browser?.contexts() ?? []) await context.close();
        expect(faults.splice(0)).toEqual([]);
      });
      afterAll(() => browser?.close());

      async function newPage(width = 1400): Promise<Page> {
        browser ??= await launch();
        const page = await browser.newPage({ viewport: { width, height: 900 } });
        page.setDefaultTimeout(PATIENTLY.timeout);
        page.on("pageerror", (error) => faults.push(error.message));
        page.on(
          "request",
          (request) => request.url().startsWith(dashboard.url) || faults.push(request.url()),
        );
        return page;
      }

      const textOf = (page: Page, selector: string) =>
        expect.poll(
          async () => (await page.locator(selector).allInnerTexts()).join("\n"),
          PATIENTLY,
        );

      /** The colour in the middle of the first chart's bars, as red, green and blue. */
      const barColour = (page: Page) =>
        page
          .locator(".tab canvas")
          .first()
          .evaluate((canvas: HTMLCanvasElement) => {
            const line = canvas
              .getContext("2d")
              ?.getImageData(0, canvas.height * 0.7, canvas.width, 1).data;
            const at = line?.findLastIndex((value, index) => index % 4 === 3 && value === 255) ?? 0;
            return [...(line?.slice(at - 3, at) ?? [])];
          });

      it("opens from the menu, and is worked by keyboard alone", async () => {
        const page = await newPage();
        await page.goto(`${dashboard.url}/logs`);
        await page.getByRole("link", { name: "Overview" }).press("Enter");
        await textOf(page, ".status").toMatch(/^Last 7 days, against .* Europe\/Berlin$/);
        await textOf(page, "#spending").toMatch(
          /by model\s+sample-large.*by user\s+sample-owner.*sample-briefing/s,
        );
        await textOf(page, "#caps").toMatch(
          /Cap of \$100.00 a month\s+everyone\s+\d+%\s+\$[\d.]+ of \$100.00/,
        );

        await page.getByRole("radio", { name: "7 days" }).focus();
        await page.keyboard.press("ArrowRight");
        await textOf(page, ".status").toMatch(/^Last 30 days/);
        await textOf(page, ".steps").toMatch(/terminal\s+tool\s+12s\s+read_file\s+tool\s+failed/);
        const bar = (name: string) =>
          page.locator(".steps li", { hasText: name }).locator(".part").boundingBox();
        const [wait, slow] = [await bar("recursive delete"), await bar("terminal")];
        expect(slow?.x).toBeCloseTo(Number(wait?.x) + Number(wait?.width), 0);
        expect(Number(slow?.width) / Number(wait?.width)).toBeCloseTo(12 / 6.5, 1);

        const inList = page.locator(".turns :focus");
        for (let step = 0; step < 12 && (await inList.count()) === 0; step++)
          await page.keyboard.press("Tab");
        await page.keyboard.press("ArrowDown");
        await textOf(page, ".steps").toContain("429 rate_limit");
        await page.locator(".tile").first().press("Enter");
        expect(await page.locator("section:focus").getAttribute("id")).toBe("ledger-usage-ledger");
      });

      it("follows the theme, charts included", async () => {
        const page = await newPage();
        await page.goto(`${dashboard.url}/overview`);
        const colour = () => page.locator(".tab").evaluate((tab) => getComputedStyle(tab).color);
        const blueness = async () => {
          const [red = 0, , blue = 0] = await barColour(page);
          return blue - red;
        };
        await expect.poll(blueness, PATIENTLY).toBeLessThan(-10);
        expect(await colour()).toBe("rgb(255, 230, 203)");
        await page.getByRole("button", { name: /switch theme/i }).click();
        await page.getByRole("option", { name: /Nous Blue/ }).click();
        await expect.poll(blueness, PATIENTLY).toBeGreaterThan(100);
        expect(await colour()).toBe("rgb(0, 83, 253)");
      });

      it("fits a phone, keeps labels as text, and says when there is nothing", async () => {
        const page = await newPage(360);
        await page.goto(`${dashboard.url}/overview`);
        const overflow = () =>
          page.locator(".tab").evaluate((tab) => tab.scrollWidth - tab.clientWidth);
        await textOf(page, ".steps").toContain("terminal");
        await textOf(page, "#ledger-usage-ledger thead").toMatch(/^model\s+cost\s+calls/);
        await textOf(page, "#ledger-usage-ledger tfoot").toMatch(/^total\s+\$/);
        expect(await overflow()).toBe(0);

        const profile = page.locator(".tab select");
        await profile.selectOption("work");
        const jobs = page.locator("#spending section", { hasText: "by job" }).locator("bdi");
        await expect
          .poll(async () => (await jobs.allTextContents()).sort(), PATIENTLY)
          .toEqual(HOSTILE_LABELS.toSorted());
        expect(await page.locator(".tab").locator("img, script").count()).toBe(0);
        expect(await overflow()).toBe(0);

        await profile.selectOption("bare");
        await textOf(page, ".message").toContain("hermes-plugins add usage-ledger --profile bare");
        clone(hermes.home, "bare");
        await page.getByRole("button", { name: "Refresh" }).click();
        await textOf(page, ".message").toContain("Nothing recorded");
        hermes.home.write("profiles/bare/config.yaml", "plugins: { enabled: [] }");
        await page.getByRole("button", { name: "Refresh" }).click();
        await textOf(page, ".message").toContain("No ledger could be read");
      });

      it("shows that it is loading, then why it failed, and tries again", async () => {
        const page = await newPage();
        let release = () => {};
        const held = new Promise<void>((resolve) => {
          release = resolve;
        });
        await page.route(`**${API}/data?*`, (route) => held.then(() => route.continue()));
        const code = inHome("node-plugins/node_modules/@hermes/overview");
        renameSync(code, `${code}-away`);
        try {
          await page.goto(`${dashboard.url}/overview`);
          await textOf(page, "[aria-busy=true] .loading").toBe("Reading the ledgers…");
          release();
          await textOf(page, ".tab [role=alert]").toContain("run hermes-plugins update overview");
        } finally {
          renameSync(`${code}-away`, code);
        }
        await page.getByRole("button", { name: "Try again" }).press("Enter");
        await textOf(page, ".tiles").toContain("Model spend");
      });
    });

    it("goes on through an update and a lost node-plugins, and ends with remove", async () => {
      const { view } = await reportOf("all");
      succeeded(await hermes.home.cli(["update", "--yes", "overview"]), "update");
      renameSync(inHome("node-plugins/node_modules"), inHome("lost"));
      expect((await reportOf("all")).view.spending).toEqual(view.spending);
      succeeded(await hermes.home.cli(["remove", "overview"]), "remove");
      expect(existsSync(inHome("plugins/overview"))).toBe(false);
      expect((await dashboard.get(data({}))).status).toBe(404);
    });
  },
);
