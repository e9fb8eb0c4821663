import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import { it, PATIENT } from "./support/fixture.ts";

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
});
