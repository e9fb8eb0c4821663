import { PluginError } from "@hermes/plugin-sdk";
import { systemClock } from "@hermes/plugin-sdk/host";
import { writeFileAtomically } from "@hermes/plugin-sdk/storage";
import {
  askedSpan,
  type Gathering,
  gather,
  type Overview,
  overviewJson,
  overviewText,
  pageHtml,
  pageSpans,
} from "@hermes/report";
import { allProfiles, profileOf } from "../home.ts";
import { readHomeConfig } from "../home-config.ts";
import type { Invocation } from "../invocation.ts";
import { pagePath } from "../report/page-file.ts";
import { progressOn } from "../report/progress.ts";
import { withLedgers } from "../report/sources.ts";
import { print, tell } from "../terminal.ts";
import { timeOptions } from "../time-options.ts";

export async function run(invocation: Invocation): Promise<number> {
  const coversAll = invocation.has("all-profiles");
  if (coversAll && invocation.has("profile")) {
    throw new PluginError("usage", "--profile and --all-profiles exclude each other; give one");
  }
  const given = timeOptions(invocation);
  const now = (given.clock ?? systemClock).now();
  // An empty or unknown TZ has no name that Intl takes back, and means UTC.
  const local = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  // If config.yaml cannot be read, loading each ledger says so.
  const config = await readHomeConfig(invocation.home).catch(() => undefined);
  const timeZone =
    given.timeZone ?? config?.timeZone ?? (local && local !== "Etc/Unknown" ? local : "UTC");
  const clock = { now, timeZone };
  const asked = askedSpan(invocation.operands, clock);
  const html = invocation.get("html");
  if (html) pagePath(html);
  const spans = html ? pageSpans(asked, clock) : [asked];
  const profiles = coversAll ? allProfiles(invocation.home) : [profileOf(invocation.home)];
  const names = profiles.map(({ name }) => name);

  const progress = progressOn(process.stderr);
  const time = { clock: { ...systemClock, now: () => now }, timeZone };
  const read = (
    wanted: Pick<Gathering, "spans" | "withAllGroups" | "isForPage">,
  ): Promise<Overview[]> =>
    withLedgers(invocation, profiles, time, (ledgers, failures) =>
      gather({ ...wanted, ledgers, failures, clock, onProgress: progress.show }),
    ).finally(progress.clear);
  const overviews = await read({ spans, withAllGroups: !!html, isForPage: !!html });
  const first = spans.indexOf(asked);
  // The page keeps only its tables' first lines, and JSON has all.
  const isReadAgain = html && invocation.has("json");
  const overview = (
    isReadAgain ? (await read({ spans: [asked] }))[0] : overviews[first]
  ) as Overview;

  if (html) {
    const page = pageHtml(overviews, first, names, clock);
    // The reading may have taken long enough for the file to change.
    const path = pagePath(html);
    await writeFileAtomically(path, page);
    for (const { ledger, message } of overview.warnings) tell(`${ledger}: ${message}`);
    tell(`Wrote ${path} (${Math.ceil(Buffer.byteLength(page) / 1000)} kB).`);
  }
  if (invocation.has("json")) print(overviewJson(overview, profiles, clock));
  else if (!html) {
    const width = process.stdout.columns || Number(process.env.COLUMNS) || undefined;
    const named = coversAll || names[0] !== "default" ? names : [];
    print(await overviewText(overview, { profiles: named, timeZone, width }));
  }
  const isIncomplete = overview.warnings.some(({ code }) => code === "left_out");
  if (overview.ledgers.length === 0 && !isIncomplete) {
    tell(
      `There is no ledger to report on. Add one with: ${invocation.suggest("add usage-ledger")}`,
    );
  }
  return isIncomplete ? 1 : 0;
}
