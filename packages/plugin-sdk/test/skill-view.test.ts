import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { folderSkills } from "../src/host/folder-skills.ts";
import { listSkills } from "../src/host/skill-view.ts";

const SKILL = '---\nname: tea\ndescription: "Brew: gently."\n---\nSteep it.\n';

it.each([
  ["quotes", SKILL],
  ["a BOM and CRLF", `\uFEFF${SKILL.replaceAll("\n", "\r\n")}`],
  ["CR", SKILL.replaceAll("\n", "\r")],
  ["a bare colon and a comment", SKILL.replace(/".*"/, "Brew: gently. # no")],
  ["a block", SKILL.replace(/".*"/, "|-\n  Brew:\n  gently.")],
])("reads a skill's description with %s", async (_, content) => {
  const home = mkdtempSync(join(tmpdir(), "skills-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  mkdirSync(join(home, "skills", "tea"), { recursive: true });
  writeFileSync(join(home, "skills", "tea", "SKILL.md"), content);
  expect(await listSkills(home)).toEqual([{ name: "tea", description: "Brew: gently." }]);
});

it("finds and writes a skill by the name in its header, its folder or its category", async () => {
  const home = mkdtempSync(join(tmpdir(), "skills-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const path = join(home, "skills", "kitchen", "Hot Drinks", "SKILL.md");
  mkdirSync(join(path, ".."), { recursive: true });
  writeFileSync(path, SKILL);
  const skills = folderSkills(home);
  await skills.patch("tea", { old_string: "Steep", new_string: "Pour" });
  for (const name of ["tea", "Hot Drinks", "kitchen/Hot Drinks"])
    expect(await skills.view(name)).toMatchObject({
      path,
      content: SKILL.replace("Steep", "Pour"),
    });
  await expect(skills.create("tea", SKILL)).rejects.toThrow("exists already");
});
