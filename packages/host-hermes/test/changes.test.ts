import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import { it, PATIENT } from "./support/fixture.ts";

const settingsOf = (name, settings) => ({ plugins: { entries: { [name]: { settings } } } });

describe.concurrent("a running Hermes", () => {
  it("takes up a new version's fields, hooks and commands", async ({ hermes, expect }) => {
    const reading = (reads: string) => `{ reads: [${reads}], handle: (event) => record(event) }`;
    const says = (name: string) =>
      `commands: { ${name}: { description: "", run: () => "${name}" } }`;
    await hermes.add("grows", `${says("old")}, hooks: { pre_command: ${reading('"command"')} }`);
    await hermes.start().command("old");
    await hermes.add(
      "grows",
      `${says("fresh")}, hooks: { pre_command: ${reading('"command", "args_raw"')}, on_session_start: ${reading('"model"')} }`,
    );
    await expect.poll(() => hermes.command("fresh"), PATIENT).toBe("fresh");
    await hermes.fire("pre_command", { command: "a", args_raw: "b" });
    await hermes.fire("on_session_start", { model: "m" });
    await hermes.command("fresh");
    expect(hermes.records()).toEqual([{ command: "a", args_raw: "b" }, { model: "m" }]);
  });

  it("takes up a time zone, and tells the owner of a wrong setting", async ({ hermes, expect }) => {
    await hermes.add(
      "zoned",
      `commands: { zone: { description: "", run: (_, ctx) => ctx.timeZone } }`,
    );
    const config = { timezone: "Europe/Oslo" };
    expect(await hermes.start({ config }).command("zone")).toBe("Europe/Oslo");
    const plugins = { entries: { zoned: { settings: { montly: 1 } } } };
    writeFileSync(
      join(hermes.home, "config.yaml"),
      JSON.stringify({ timezone: "Asia/Bangkok", plugins }),
    );
    await expect.poll(() => hermes.command("zone"), PATIENT).toBe("Asia/Bangkok");
    await expect
      .poll(async () => (await hermes.do("inspect")).sent, PATIENT)
      .toEqual([{ chat_id: "7", text: expect.stringContaining("montly") }]);
  });

  it.for([
    [{ timezone: "asia/bangkok" }, "write Asia/Bangkok"],
    [{ timezone: 7 }, "no time zone"],
    [{ plugins: { memo: { folder: "m" } } }, "move it to plugins.entries.memo.settings.folder"],
    [settingsOf("memo", { folder: `$\{MEMO_DIR}/m` }), "needs MEMO_DIR, which is not set"],
    [settingsOf("memo", { hold: ["terminal", "mcp_a_b", "bash"] }), "is for bash, but"],
  ] as const)(
    "tells the owner of %j, and again if it comes back",
    async ([config, text], { hermes, expect }) => {
      await hermes.add(
        "memo",
        `settings: z.object({ folder: z.string().default("memos"), hold: z.array(z.string()).default([]) }),
      decisions: { pre_tool_call: { reads: [], gate: { setting: "hold", message: "Held" }, decide() {} } },
      commands: { where: { description: "", run: (_, ctx) => ctx.settings.folder + " " + ctx.timeZone } }`,
      );
      const sent = async () => (await hermes.do("inspect")).sent.map((message) => message.text);
      const write = (value) =>
        writeFileSync(join(hermes.home, "config.yaml"), JSON.stringify(value));
      const told = expect.stringContaining(text);
      expect(await hermes.start({ config }).command("where")).toBe("memos undefined");
      await expect.poll(sent, PATIENT).toEqual([told]);
      const stored = join(hermes.home, "plugin-data/memo/notices.json");
      const notices = () => (existsSync(stored) ? readFileSync(stored, "utf8") : "");
      await expect.poll(notices, PATIENT).toMatch(/"told": ?true/);
      write(settingsOf("memo", { folder: "notes" }));
      await expect.poll(notices, PATIENT).not.toContain(text);
      write(config);
      const sentAfterUse = () => hermes.command("where").then(sent);
      await expect.poll(sentAfterUse, PATIENT).toEqual([told, told]);
    },
  );
});
