// Checks the built packages: their public API, then their tarballs.
import { fail } from "../workspace.mjs";
import { apiPages, apiProblems } from "./api-report.ts";
import { loadPackages } from "./packages.ts";
import { unkeptPromises } from "./released.ts";
import { tarballProblems } from "./tarballs.ts";

const packages = await loadPackages();
const pages = apiPages(packages);
const problems = [
  ...unkeptPromises(pages),
  ...apiProblems(pages),
  ...(await tarballProblems(packages)),
];
if (problems.length > 0) fail(problems.join("\n"));
console.error(`The API report, publint and attw pass for ${packages.length} packages.`);
