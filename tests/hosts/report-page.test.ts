import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeEach, expect, it } from "vitest";
import { type CliHome, useFolders } from "../cli/support.ts";
import { chromiumPath, launch } from "../report/browser.ts";
import {
  CLOCK,
  call,
  HOSTILE_LABELS,
  NOW,
  plugins,
  SAMPLE_PLUGINS,
  writeClockChange,
  writeRows,
  writeSample,
} from "../report/sample.ts";
import { addPlugins } from "./support/home.ts";
import { succeeded } from "./support/process.ts";

const folder = useFolders();
let browser: Browser | undefined;
/** Every request but the page's own, and everything that it logs or throws. */
const faults: string[] = [];

beforeEach(({ skip }) => skip(!chromiumPath, "SKIPPED: no Chromium on PATH or in CHROMIUM_BIN"));
afterEach(async () => {
  for (const context of browser?.contexts() ?? []) await context.close();
  expect(faults.splice(0)).toEqual([]);
});
afterAll(() => browser?.close());

async function open(home: CliHome, args: string[], width = 1200): Promise<Page> {
  const file = join(home.path, "report.html");
  succeeded(await home.cli(["report", "--html", file, ...CLOCK, ...args]), "report");
  browser ??= await launch();
  // The reader's zone is not the report's, and must not move any figure.
  const page = await browser.newPage({
    viewport: { width, height: 800 },
    timezoneId: "Asia/Tokyo",
  });
  page.setDefaultTimeout(120_000);
  const url = pathToFileURL(file).href;
  page.on("request", (request) => request.url() === url || faults.push(request.url()));
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  await page.goto(url);
  return page;
}

const models = (page: Page) => page.locator("#models tbody th").allTextContents();
const overflow = (page: Page) =>
  page.evaluate(() => document.documentElement.scrollWidth - innerWidth);

/** The colour of the first chart's bars, if it has any. */
async function barColour(page: Page): Promise<string | undefined> {
  return page
    .locator("canvas")
    .first()
    .evaluate((canvas: HTMLCanvasElement) => {
      const pixels =
        canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
      for (let at = 0; at < pixels.length; at += 4) {
        if (pixels[at + 3] === 255 && pixels[at + 2] - pixels[at] > 100)
          return pixels.slice(at, at + 3).join();
      }
    });
}

it("explains itself with no ledger, and with installed ledgers that have no rows", async () => {
  const home = folder();
  expect(await (await open(home, [])).locator("main").innerText()).toContain(
    "No ledger to report on",
  );
  await addPlugins(home, ["stop-ledger", "stream-speed"]);
  const page = await open(home, []);
  expect(await page.locator(".empty").allTextContents()).toEqual([
    "last 7 days: no streams recorded.",
    "last 7 days: none recorded.",
  ]);
  await page.getByRole("radio", { name: "all", exact: true }).check();
  expect(await page.locator(".tile strong").allTextContents()).toEqual(["0", "0"]);
  home.write("config.yaml", "plugins: { enabled: [stream-speed] }");
  expect(await (await open(home, [])).locator(".warnings").innerText()).toContain(
    "stop-ledger may have missed events: it is not enabled",
  );
});

it("draws, picks a window and sorts, by keyboard alone", async () => {
  const home = folder();
  writeSample(home);
  const page = await open(home, SAMPLE_PLUGINS);
  const cost = page.locator(".tile strong").first();
  expect(await cost.textContent()).toBe("$12.62");
  await expect.poll(() => barColour(page), { timeout: 60_000 }).toBe("86,113,230");
  expect(await page.locator("canvas").count()).toBe(4);

  for (const key of ["Tab", "Tab", "ArrowRight"]) await page.keyboard.press(key);
  expect(await page.getByRole("status").textContent()).toBe(
    "last 30 days, against the 30 days before",
  );
  expect(await cost.textContent()).toBe("$51.66");

  // Past four tiles, the table itself and four headings.
  for (let step = 0; step < 10; step++) await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  expect(await page.locator("[aria-sort=descending]").textContent()).toBe("error rate");
  expect(await models(page)).toEqual(["sample-medium", "sample-large", "sample-small"]);
  await page.keyboard.press("Space");
  expect(await models(page)).toEqual(["sample-small", "sample-large", "sample-medium"]);
  // As text, $6 would come after $36.
  await page.locator("#models").getByRole("button", { name: "cost" }).press("Enter");
  expect(await models(page)).toEqual(["sample-large", "sample-medium", "sample-small"]);

  await page.emulateMedia({ colorScheme: "dark" });
  await expect.poll(() => barColour(page), { timeout: 60_000 }).toBe("114,137,242");
  await page.getByRole("radio", { name: "light" }).check();
  await expect.poll(() => barColour(page), { timeout: 60_000 }).toBe("86,113,230");
  await page.setViewportSize({ width: 320, height: 640 });
  expect(await overflow(page)).toBe(0);
  await expect
    .poll(async () => (await page.locator("canvas").first().boundingBox())?.width, {
      timeout: 60_000,
    })
    .toBeLessThan(320);
});

it("shows the 25-hour day as /spend does", async () => {
  const home = folder();
  writeClockChange(home);
  const usage = plugins("usage-ledger");
  const page = await open(home, usage);
  await page.getByRole("radio", { name: "days", exact: true }).check();
  const rows = await page
    .locator("#ledger-usage-ledger")
    .locator("tbody tr, tfoot tr")
    .allInnerTexts();
  const shown = rows.map((row) => row.trim().split(/\s+/));
  const { stdout } = await home.cli(["run", "/spend 7d days", ...CLOCK, ...usage]);
  expect(shown).toEqual(stdout.match(/^(?:2026|total).*/gm)?.map((line) => line.split(/ +/)));
  expect(shown).toContainEqual(["2026-10-25", "50", "50,000", "5,000", "0", "0", "$0.50", "0"]);
});

it("keeps labels as text, on a phone", async () => {
  const home = folder();
  const labels = [...HOSTILE_LABELS, "w".repeat(110)];
  writeRows(
    home,
    "usage-ledger",
    [...labels, "a\u202eb"].map((label) => call(NOW - 60, label, { provider: label })),
  );
  const page = await open(home, plugins("usage-ledger"), 360);
  expect((await models(page)).sort()).toEqual([...labels, "a\\u202eb"].sort());
  expect(await page.title()).toBe("Hermes report");
  expect(await page.locator("img, script").count()).toBe(2);
  expect(await overflow(page)).toBe(0);

  // Were a label ever to become markup, the page's policy would still not run it.
  await page.evaluate(() =>
    document.body.append(
      Object.assign(document.createElement("script"), { text: "document.title = 'ran'" }),
    ),
  );
  expect(await page.title()).toBe("Hermes report");
  await expect.poll(() => faults.join(), { timeout: 60_000 }).toContain("Content Security Policy");
  faults.length = 0;
});
