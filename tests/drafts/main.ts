// npm run bench:drafts: how often a real model's drafts end in the right fix.
// The README of thumbs-fix gives the method.
import { parseArgs } from "node:util";
import { isPluginError } from "@hermes/plugin-sdk";
import { createModel } from "../../packages/plugin-sdk/src/services/model.ts";
import { draftRepair } from "../../packages/thumbs-fix/src/2-draft/drafter.ts";
import { grade } from "../../packages/thumbs-fix/src/6-cases/grade.ts";
import { CASES, type Case, skillOf } from "./cases.ts";
import { complete } from "./endpoint.ts";
import { GRADED_ANSWERS } from "./graded-answers.ts";
import { OUTCOMES, type Outcome, outcomeOf } from "./judge.ts";

/** Quality is measured here, not speed. */
const SECONDS = 3600;
const PARTS = ["tuning", "aside", "grades"];

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { verbose: { type: "boolean" }, cache: { type: "string" } },
});
const endpoint = {
  url:
    process.env.MODEL_URL ||
    refuse("Set MODEL_URL to an OpenAI-compatible endpoint, such as http://127.0.0.1:8080/v1"),
  name: process.env.MODEL_NAME,
  key: process.env.MODEL_KEY,
  cache: values.cache,
};

let calls = 0;
const model = createModel(async (request) => {
  calls++;
  // The drafter would go on without a later call, and count a broken server against the model.
  const answer = await complete(endpoint, request).catch((error: Error) => {
    console.error(`The model at ${endpoint.url} failed: ${error.message}`);
    process.exit(1);
  });
  if (values.verbose) console.error(`  ${request.purpose}: ${JSON.stringify(answer)}`);
  return answer;
});

async function run(each: Case): Promise<{ kind: string; outcome: Outcome; calls: number }> {
  calls = 0;
  const given = { complaint: each.complaint, skill: skillOf(each) };
  const draft = await draftRepair({ model, now: () => Date.now() / 1000 }, given, SECONDS);
  const outcome = outcomeOf(each, draft);
  console.error(
    `${each.id}: ${outcome} ${JSON.stringify(draft.kind === "edits" ? draft.edits : draft)}`,
  );
  return { kind: each.kind, outcome, calls };
}

async function reportDrafts(title: string, cases: readonly Case[]): Promise<void> {
  const results: Awaited<ReturnType<typeof run>>[] = [];
  // One skill after another, so that a server can reuse what it has read.
  for (const each of cases.toSorted((one, other) => one.skill.localeCompare(other.skill)))
    results.push(await run(each));
  console.log(`\n| ${title} | cases | ${OUTCOMES.join(" | ")} | calls |\n${"|---".repeat(6)}|`);
  for (const kind of [...new Set(cases.map((each) => each.kind)), "all"]) {
    const own = results.filter((result) => kind === "all" || result.kind === kind);
    const counts = OUTCOMES.map((outcome) => own.filter((each) => each.outcome === outcome).length);
    const made = own.reduce((sum, each) => sum + each.calls, 0);
    console.log(`| ${[kind, own.length, ...counts, made].join(" | ")} |`);
  }
}

async function reportGrades(): Promise<void> {
  const counts = { agrees: 0, "wrongly passes": 0, "wrongly fails": 0, "gives no grade": 0 };
  for (const { passes, ...graded } of GRADED_ANSWERS) {
    try {
      const { passed } = await grade(model, graded, SECONDS);
      counts[passed === passes ? "agrees" : passed ? "wrongly passes" : "wrongly fails"]++;
    } catch (error) {
      if (!isPluginError(error, "invalid_reply")) throw error;
      counts["gives no grade"]++;
    }
  }
  const figures = Object.entries(counts).map(([name, count]) => `${name}: ${count}`);
  console.log(`\nThe grader, on ${GRADED_ANSWERS.length} labelled answers: ${figures.join(", ")}`);
}

const asked = positionals.length > 0 ? positionals : PARTS;
const unknown = asked.find((name) => !PARTS.includes(name) && !CASES.some(({ id }) => id === name));
if (unknown)
  refuse(`There is no "${unknown}". Name ${PARTS.join(", ")}, or a case such as value-1.`);

for (const each of CASES.filter(({ id }) => asked.includes(id))) await run(each);
if (asked.includes("tuning"))
  await reportDrafts(
    "For tuning",
    CASES.filter(({ isAside }) => !isAside),
  );
if (asked.includes("aside"))
  await reportDrafts(
    "Kept aside",
    CASES.filter(({ isAside }) => isAside),
  );
if (asked.includes("grades")) await reportGrades();
