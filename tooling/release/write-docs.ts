// Writes the hook reference, each README's declaration and the API report.
import { mkdirSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { fail, root } from "../workspace.mjs";
import { API_FOLDER, apiChanges, apiPages } from "./api-report.ts";
import { loadPackages } from "./packages.ts";
import { type Page, sourcePages, textOf } from "./pages.ts";
import { unkeptPromises } from "./released.ts";

const ACCEPT = "--accept-changes";

function write(pages: Page[]): void {
  for (const { file, text } of pages.filter((page) => textOf(page.file) !== page.text)) {
    writeFileSync(file, text);
    console.error(`Wrote ${relative(root, file)}`);
  }
}

const packages = await loadPackages();
write(sourcePages(packages));

const reports = apiPages(packages);
const gone = unkeptPromises(reports);
if (gone.length > 0) fail(gone.join("\n"));
const lost = reports.flatMap((page) => apiChanges(page).lost);
if (lost.length > 0 && !process.argv.includes(ACCEPT)) {
  fail(
    `These parts of a released API would be removed or changed:\n  ${lost.join("\n  ")}\nPut them back. If every program that used them still works, run "npm run docs -- ${ACCEPT}".`,
  );
}
mkdirSync(API_FOLDER, { recursive: true });
write(reports);
