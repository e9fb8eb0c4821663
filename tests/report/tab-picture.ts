// Makes docs/dashboard.png in a real Hermes, from the sample rows: pnpm exec tsx tests/report/tab-picture.ts
import { join } from "node:path";
import { Dashboard } from "../hosts/support/dashboard.ts";
import { builds, Hermes } from "../hosts/support/index.ts";
import { repository } from "../hosts/support/process.ts";
import { launch } from "./browser.ts";
import { SAMPLE_DASHBOARD } from "./sample-dashboard.ts";

const WIDTH = 1300;

const build = builds.findLast((each) => each.has("a dashboard front end"));
if (!build) throw new Error("No Hermes build under test ships the dashboard's front end.");
const hermes = new Hermes(build);
const dashboard = new Dashboard();
const browser = await launch();
try {
  await dashboard.start(await hermes.open(SAMPLE_DASHBOARD), "dashboard");
  const page = await browser.newPage({ viewport: { width: WIDTH, height: 1500 } });
  await page.goto(`${dashboard.url}/overview`);
  await page.locator(".steps").waitFor({ timeout: 120_000 });
  await page.locator(".status").evaluate((status) => status.append(" · generated sample data"));
  const { y = 0, height = 0 } = (await page.locator("#turns").boundingBox()) ?? {};
  await page.setViewportSize({ width: WIDTH, height: Math.ceil(y + height + 12) });
  await page.screenshot({ path: join(repository, "docs", "dashboard.png") });
} finally {
  await browser.close();
  await dashboard.stop();
  await hermes.close();
}
