import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { PluginError } from "@hermes/plugin-sdk";
import type { Overview } from "./gather.ts";
import { pageView } from "./page-data.ts";
import { PAGE_SIZES } from "./page-limits.ts";
import type { PageData } from "./page-types.ts";
import type { Clock } from "./windows.ts";

/** Every page of ours starts like this, in every release: it is how one is known again. */
export const PAGE_MARK = "<!doctype html>\n<!-- hermes-plugins report -->";
const MOST_BYTES = 2_000_000;

function assets(): { script: string; style: string } {
  const read = (name: string): string =>
    readFileSync(new URL(`../dist/page/${name}`, import.meta.url), "utf8");
  return { script: read("main.js"), style: read("file.css") };
}

function documentOf(data: PageData, { script, style }: ReturnType<typeof assets>): string {
  const hash = (text: string): string =>
    `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const policy = `default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}; img-src data:; base-uri 'none'; form-action 'none'`;
  return `${PAGE_MARK}
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Hermes report</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
<noscript>This report needs JavaScript, and makes no network request. Open it in a browser.</noscript>
<script type="application/json" id="data">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>
<script>${script}</script>
</body>
</html>
`;
}

/** The whole page, which opens on `overviews[first]`. */
export function pageHtml(
  overviews: readonly Overview[],
  first: number,
  profiles: string[],
  { now, timeZone }: Clock,
): string {
  const format = new Intl.DateTimeFormat("en-GB", {
    dateStyle: "medium",
    timeStyle: "short",
    timeZone,
  });
  const made = `${format.format(now * 1000)}, ${timeZone}`;
  const parts = assets();
  for (const limits of PAGE_SIZES) {
    const views = overviews.map((overview) => pageView(overview, timeZone, limits));
    const html = documentOf({ made, profiles, views, first }, parts);
    if (Buffer.byteLength(html) < MOST_BYTES) return html;
  }
  throw new PluginError(
    "refused",
    "these ledgers do not fit a page of 2 MB; name fewer with --plugin",
  );
}
