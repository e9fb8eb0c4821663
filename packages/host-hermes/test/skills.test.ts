import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { hermesSkills } from "../src/runtime/skills.ts";

/** `skills` maps each folder to the name in its header. */
function setUp(skills: Record<string, string>) {
  const home = mkdtempSync(join(tmpdir(), "hermes-skills-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  for (const [folder, name] of Object.entries(skills)) {
    mkdirSync(join(home, folder), { recursive: true });
    writeFileSync(join(home, folder, "SKILL.md"), `\ufeff---\r\nname: ${name}\r\n---\r\n${folder}`);
  }
  const calls = [];
  const service = hermesSkills(home, async (tool, args) => {
    if (tool === "folders")
      return {
        project: [join(home, "project")],
        writable: [join(home, "skills"), join(home, "extra")],
      };
    calls.push({ tool, ...args });
    return { success: tool === "skill_manage" || args.name === "pack:guide", content: "shipped" };
  });
  return { home, service, calls };
}

it("reads the file itself by any of its names, without using the skill", async () => {
  const { home, service, calls } = setUp({
    "skills/home/tea": '"Brew Tea" # shown',
    "skills/.archive/tea": "tea",
    "skills/home/tea/references/tea": "tea",
  });
  symlinkSync(join(home, "skills"), join(home, "skills/loop"));
  for (const name of ["tea", "home/tea", "home:tea", "Brew Tea"]) {
    expect(await service.view(name)).toEqual({
      name: "tea",
      path: join(home, "skills/home/tea/SKILL.md"),
      content: '\ufeff---\r\nname: "Brew Tea" # shown\r\n---\r\nskills/home/tea',
      readOnly: false,
    });
  }
  expect(calls).toEqual([]);
});

it("writes under a name that reaches no other skill", async () => {
  const { service, calls } = setUp({
    "skills/a/notes": "first",
    "skills/b/notes": "second",
    "skills/My Plan": "plan",
    "extra/far": "far-away",
  });
  for (const name of ["second", "My Plan", "far-away"]) await service.replace(name, "new");
  expect(calls.map(({ name }) => name)).toEqual(["b/notes", "plan", "far"]);
  await expect(service.view("notes")).rejects.toThrow("(a/notes, b/notes); rename one");
});

it("treats a plugin's, a project's and a shadowed skill as read-only", async () => {
  const { service, calls } = setUp({
    "project/tea": "tea",
    "skills/tea": "tea",
    "extra/tea": "old",
  });
  for (const name of ["pack:guide", "tea", "old"]) {
    expect(await service.view(name)).toMatchObject({ readOnly: true });
    await expect(service.replace(name, "new")).rejects.toMatchObject({ code: "refused" });
  }
  expect(await service.view("../extra/tea")).toBeUndefined();
  expect(calls.map(({ tool }) => tool)).not.toContain("skill_manage");
});
