import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { listSkills } from "../src/host/skill-view.ts";

const SKILL = '---\nname: tea\ndescription: "Brew: gently."\n---\nSteep it.\n';

it.each([
  ["quotes", SKILL],
  ["a BOM and CRLF", `\uFEFF${SKILL.replaceAll("\n", "\r\n")}`],
  ["CR", SKILL.replaceAll("\n", "\r")],
  ["a block", SKILL.replace(/".*"/, "|-\n  Brew:\n  gently.")],
])("reads a skill's description with %s", async (_, content) => {
  const home = mkdtempSync(join(tmpdir(), "skills-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  mkdirSync(join(home, "skills", "tea"), { recursive: true });
  writeFileSync(join(home, "skills", "tea", "SKILL.md"), content);
  expect(await listSkills(home)).toEqual([{ name: "tea", description: "Brew: gently." }]);
});
