import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { PluginError } from "@hermes/plugin-sdk";
import type { Overview } from "./gather.ts";
import { type Caps, pageView } from "./page-data.ts";
import type { PageData } from "./page-types.ts";
import type { Clock } from "./windows.ts";

/** Every page of ours starts like this, in every release: it is how one is known again. */
export const PAGE_MARK = "<!doctype html>\n<!-- hermes-plugins report -->";
const MOST_BYTES = 2_000_000;

/** Tried in turn, until the page is small enough. */
const CAPS: Caps[] = [
  { rows: 100, periods: 402 },
  { rows: 30, periods: 402 },
  { rows: 10, periods: 100 },
  { rows: 3, periods: 31 },
];

function assets(): { script: string; style: string } {
  const library = (name: string): string =>
    readFileSync(createRequire(import.meta.url).resolve(`uplot/${name}`), "utf8");
  const own = (name: string): string =>
    readFileSync(new URL(`../dist/page/${name}`, import.meta.url), "utf8");
  const script = `/*\n${library("LICENSE")}*/\n${library("dist/uPlot.iife.min.js")}\n${own("main.js")}`;
  const style = library("dist/uPlot.min.css") + own("style.css");
  // A browser hashes the text after it has made the line ends uniform.
  return { script: script.replace(/\r\n?/g, "\n"), style: style.replace(/\r\n?/g, "\n") };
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
  for (const caps of CAPS) {
    const views = overviews.map((overview) => pageView(overview, timeZone, caps));
    const html = documentOf({ made, profiles, views, first }, parts);
    if (Buffer.byteLength(html) < MOST_BYTES) return html;
  }
  throw new PluginError(
    "refused",
    "these ledgers do not fit a page of 2 MB; name fewer with --plugin",
  );
}
