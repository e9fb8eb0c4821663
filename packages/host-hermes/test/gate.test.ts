import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { gateRules, matchesGateRule } from "@hermes/plugin-sdk";
import fc from "fast-check";
import { expect, it } from "vitest";
import { GATE } from "../../decision-brief/src/gate.ts";
import { SLIPS, WIDE_SLIPS } from "../../decision-brief/test/slips.ts";

const SCRIPT = `
import json, sys, types
package = sys.modules["bridge"] = types.ModuleType("bridge")
package.__path__ = [sys.argv[1]]
from bridge import gate
declared, settings, calls = json.load(sys.stdin)
print(json.dumps([
    [any(gate.matches(rule, *call) for rule in gate.rules_of(declared, each)) for call in calls]
    for each in settings
]))`;

const CALLS: [string, Record<string, unknown>][] = [
  ["terminal", { command: "./deploy-prod.sh" }],
  ["terminal", { command: "ls", workdir: "/deploy" }],
  ["terminal", { command: "ls" }],
  ["execute_code", { code: "deploy()" }],
  ["publish", { target: "deploy" }],
  ["clarify", { question: "deploy?" }],
];

it("holds the same calls in Python as in TypeScript, whatever a rule's slips", () => {
  const anyRule = fc.dictionary(
    fc.constantFrom("tool", "Tool", "pattern", "patern", "argument", "name", "terminal"),
    fc.constantFrom<unknown>(
      ...["terminal", "Termnal", "Publish", "Clarify", "deploy", "*ploy*", "(", "", "comand"],
      ...["Target", "cmd", null, 5, ["terminal", 1]],
    ),
  );
  const rules = [
    ...[...SLIPS, ...WIDE_SLIPS].map(([rule]) => rule),
    ...fc.sample(anyRule, { seed: 13, numRuns: 1000 }),
  ];
  const settings = rules.map((rule) => ({ require_for: [rule] }));
  const bridge = join(import.meta.dirname, "../python/bridge");
  const input = JSON.stringify([GATE, settings, CALLS]);
  const python = JSON.parse(String(execFileSync("python3", ["-Bc", SCRIPT, bridge], { input })));
  for (const [index, each] of settings.entries()) {
    const held = CALLS.map((call) =>
      gateRules(GATE, each).some((rule) => matchesGateRule(rule, ...call)),
    );
    expect(python[index], JSON.stringify(each)).toEqual(held);
  }
});
