// Makes docs/report.png from the sample rows: pnpm exec tsx tests/report/picture.ts
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Home } from "../hosts/support/home.ts";
import { repository, succeeded } from "../hosts/support/process.ts";
import { launch } from "./browser.ts";
import { CLOCK, SAMPLE_PLUGINS, writeSample } from "./sample.ts";

const home = new Home(mkdtempSync(join(tmpdir(), "report-picture-")));
const file = join(home.path, "report.html");
const browser = await launch();
try {
  writeSample(home);
  succeeded(
    await home.cli(["report", "30d", "--html", file, ...CLOCK, ...SAMPLE_PLUGINS]),
    "report",
  );
  const page = await browser.newPage({ viewport: { width: 1000, height: 1000 } });
  await page.goto(pathToFileURL(file).href);
  await page.locator("canvas").first().waitFor();
  await page.locator("h1").evaluate((heading) => heading.append(" (generated sample data)"));
  const { y = 0, height = 0 } = (await page.locator("#ledger-usage-ledger").boundingBox()) ?? {};
  const clip = { x: 0, y: 0, width: 1000, height: y + height + 12 };
  await page.screenshot({ path: join(repository, "docs", "report.png"), fullPage: true, clip });
} finally {
  await browser.close();
  rmSync(home.path, { recursive: true });
}
