import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { brief, flat, form, start } from "./support.ts";

const choices = ["Keep Supabase", "Build our own"];

it("counts each question, the recommendations taken and the wait, without their words", async () => {
  const host = start();
  const [taken, other, silent] = [
    form(choices, "Keep Supabase"),
    form(choices, "Build our own"),
    form(choices, null, "unanswered"),
  ];
  await brief(host, taken, { duration_ms: 4000 });
  await brief(host, { responses: [...other.responses, ...taken.responses] }, { duration_ms: 8000 });
  await brief(host, flat(null, "Something private"), { duration_ms: 9000 });
  await brief(
    host,
    { responses: [...taken.responses, ...silent.responses], outcome: "timed_out" },
    { duration_ms: 3_600_000 },
  );
  await brief(host, { error: "questions must be a non-empty array" }, { status: "error" });

  const { rows } = JSON.parse(await host.command("/decisions", { format: "json" }));
  expect(rows).toEqual([
    {
      platform: "telegram",
      asked: 6,
      answered: 5,
      unanswered: 1,
      "took recommendation": 75,
      "median wait": 8,
    },
  ]);
  const stored = readFileSync(join(host.dataDir("decision-brief"), "decisions.jsonl"), "utf8");
  expect(stored).not.toMatch(/Supabase|Build|private|Go on|"s1"/);
  expect(host.problems).toEqual([]);
});

it.each([
  [flat(choices, "[user did not respond within 60m]"), {}, "timed_out"],
  [flat(choices, "The user did not provide a response within the time limit."), {}, "timed_out"],
  [flat(choices, "The user cancelled. Use your best judgement to proceed."), {}, "cancelled"],
  [flat(choices, "[clarify prompt could not be delivered]"), {}, "undelivered"],
  [flat(choices, "[oneshot mode: no user available.]"), {}, "undelivered"],
  [flat(choices, ""), {}, "skipped"],
  [flat(choices, "[urgent] build it"), {}, "answered"],
  [form(choices, null, "skipped"), {}, "skipped"],
  [{ ...form(choices, null, "unanswered"), outcome: "cancelled" }, {}, "cancelled"],
  [{ error: "interrupted" }, { status: "cancelled" }, "cancelled"],
])("reads %j %j as %s", async (result, fields, outcome) => {
  const host = start();
  await brief(host, result, fields);
  const { rows } = JSON.parse(await host.command("/decisions outcomes", { format: "json" }));
  expect(rows).toMatchObject([{ outcome, asked: 1 }]);
});
