import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { hermesSkills } from "../src/runtime/skills.ts";
import { terminalSkills } from "../src/terminal-skills.ts";

/** `skills` maps each folder to the name in its header. */
function setUp(skills: Record<string, string>, guards = {}) {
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
        guards,
      };
    if (tool === "validate") return args.content.includes("name:") ? {} : { error: "no name" };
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

it.each([
  ["folder", "repo/tea", "skills/tea"],
  ["category", "repo", "skills/drinks"],
])("writes through a symlinked %s itself, with Hermes' header check", async (_, real, link) => {
  const { home, service, calls } = setUp({ "repo/tea": "tea", "skills/other": "other" });
  symlinkSync(join(home, real), join(home, link));
  await service.patch("tea", { old_string: "repo/", new_string: "green " });
  await expect(service.replace("tea", "bare")).rejects.toThrow(/refuses its header.*no name/);
  expect([readFileSync(join(home, "repo/tea/SKILL.md"), "utf8"), calls]).toEqual([
    "\ufeff---\r\nname: tea\r\n---\r\ngreen tea",
    [],
  ]);
});

it("skips no check of Hermes' for a symlinked skill, and uses its real place if Hermes knows it", async () => {
  const skills = { "repo/tea": "tea", "extra/java": "coffee", "skills/other": "other" };
  const { home, service, calls } = setUp(skills, { write_approval: "True" });
  symlinkSync(join(home, "repo/tea"), join(home, "skills/tea"));
  symlinkSync(join(home, "extra/java"), join(home, "skills/coffee"));
  expect(await service.refusal("tea")).toMatch(/write_approval is on.*external_dirs/);
  await expect(service.replace("tea", "name: new")).rejects.toMatchObject({ code: "refused" });
  await service.replace("coffee", "name: new");
  expect(calls.map(({ name }) => name)).toEqual(["java"]);
});

it("reaches no file outside the skill", async () => {
  const { home, service, calls } = setUp({ "skills/tea": "tea", "skills/tea-two": "two" });
  const references = join(home, "skills/tea/references");
  mkdirSync(references);
  writeFileSync(join(references, "own.md"), "own");
  symlinkSync(join(home, "skills/tea-two/SKILL.md"), join(references, "link.md"));
  symlinkSync(join(home, "skills/tea-two"), join(home, "skills/tea/assets"));
  const outside = ["references/link.md", "assets/SKILL.md", "references/../../tea-two/SKILL.md"];
  for (const skills of [service, terminalSkills(home, {}, () => ({}))]) {
    expect(await skills.viewFile("tea", "references/own.md")).toMatchObject({ content: "own" });
    for (const path of [...outside, join(references, "own.md"), "references/new.md"]) {
      expect(await skills.viewFile("tea", path)).toBeUndefined();
      await expect(skills.replaceFile("tea", path, "x")).rejects.toMatchObject({ code: "refused" });
    }
  }
  expect(calls).toEqual([]);
});

it.each([["extra"], [["missing", "$SHARED"]], [["$" + "{SHARED}"]]])(
  "finds and writes skills.external_dirs %j from a terminal, by folder or header",
  async (external_dirs) => {
    const { home } = setUp({ "extra/far": "far-away" });
    const variables = () => ({ SHARED: join(home, "extra") });
    const skills = terminalSkills(home, { skills: { external_dirs } }, variables);
    await skills.replace("far-away", "---\nname: far\ndescription: d\n---\nnew");
    expect((await skills.view("far"))?.content).toContain("new");
  },
);
