import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import { it, PATIENT } from "./support/fixture.ts";

const PARTS = `commands: { seen: { description: "", run: () => "its own" } },
  hooks: { pre_command: { reads: ["command"], handle: ({ command }) => record(command) } },
  decisions: {
    pre_llm_call: { reads: [], decide: () => ({ context: "a note" }) },
    pre_gateway_dispatch: { reads: ["event.text"], decide: ({ event }) => void record(event.text) },
  }`;

describe.concurrent("a gateway that hands a plugin every profile's calls", () => {
  it("has those in another profile's scope ignored, and says so once", async ({
    hermes,
    expect,
  }) => {
    await hermes.add("mine", PARTS);
    await hermes.start({ multiplex: true }).command("seen");
    for (const profile of ["work", "default", "work", "absent", null]) {
      const calls = [
        ["pre_command", { command: String(profile) }],
        ["pre_llm_call", {}],
      ];
      const [, notes] = await hermes.do("fire_each", { calls, profile });
      expect(notes).toHaveLength(profile === "work" ? 0 : 1);
    }
    expect(hermes.records()).toEqual(["default", "absent", "null"]);
    await expect
      .poll(() => hermes.status()?.plugins.mine, PATIENT)
      .toMatchObject({ errors: 1, dropped: 0, last_error: { where: "profiles" } });
  });

  it("has messages and commands that are routed to another ignored", async ({ hermes, expect }) => {
    await hermes.add("mine", PARTS);
    await hermes.start({ multiplex: true }).command("seen");
    const replyIn = async (profile: string) =>
      (await hermes.message(`/seen ${profile}`, { profile })).reply;
    expect(await replyIn("work")).toMatch(/belongs to another profile/);
    expect(await replyIn("default")).toBe("its own");
    expect(hermes.records()).toEqual(["/seen default"]);
    // Hermes itself serves a profile that does not exist yet.
    expect(await replyIn("absent")).toBe("its own");
    mkdirSync(join(hermes.home, "profiles", "absent"));
    expect(await replyIn("absent")).toMatch(/belongs to another profile/);
  });
});
