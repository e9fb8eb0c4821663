import { readNotices } from "@hermes/plugin-sdk/host";
import { describe } from "vitest";
import { it, PATIENT, PID } from "./support/fixture.ts";

const SENDER = `needs: ["send"], commands: { say: { description: "", run: (chat_id, ctx) =>
  ctx.send({ to: { platform: "telegram", chat_id }, text: "hi" }).then(() => "sent", (error) => error.code) } }`;

describe.concurrent("a Hermes that has changed", () => {
  it("is found under hermes_agent", async ({ hermes, expect }) => {
    await hermes.add("sender", SENDER);
    expect(await hermes.start({ moved: true }).command("say", "7")).toBe("sent");
    await expect
      .poll(() => hermes.status(), PATIENT)
      .toMatchObject({ role: "gateway", features_off: [] });
  });

  it("has a lost member told once, with no event, and withdrawn", async ({ hermes, expect }) => {
    await hermes.add("first", PID);
    await hermes.add("second", "");
    hermes.start({ without: ["_is_user_authorized"] });
    const sent = async () => (await hermes.do("inspect")).sent;
    const notices = () => readNotices(hermes.home, "first");
    await expect.poll(notices, PATIENT).toMatchObject([{ told: true }]);
    expect(await sent()).toEqual([
      { chat_id: "7", text: expect.stringContaining("seeing incoming messages") },
    ]);
    expect(hermes.status().features_off).toEqual([
      { feature: "seeing incoming messages", missing: "_is_user_authorized" },
    ]);
    await hermes.stop();
    await hermes.start().command("pid");
    await expect.poll(notices, PATIENT).toEqual([]);
  });

  it("has its gateway taken from a hook if need be", async ({ hermes, expect }) => {
    await hermes.add("sender", SENDER);
    hermes.start({ without: ["_gateway_runner_ref", "_gateway_loop"] });
    await expect
      .poll(() => hermes.status()?.features_off, PATIENT)
      .toMatchObject([{ missing: "_gateway_runner_ref" }]);
    expect((await hermes.message("/say 7")).reply).toBe("sent");
  });
});

it("refuses a send that can never succeed, and no other", async ({ hermes, expect }) => {
  await hermes.add("sender", SENDER);
  hermes.start();
  const final = [
    "Topic_closed",
    "Group migrated to supergroup. New chat id: -1001",
    "Message thread not found",
    "Channel 12 not found",
    "404 Not Found (error code: 10003): Unknown Channel",
    "403 Forbidden (error code: 50001): Missing Access",
    "400 Bad Request (error code: 50083): Thread is archived",
    "Forum thread creation failed: 403 Forbidden (error code: 50013): Missing Permissions",
    "The server responded with: {'ok': False, 'error': 'is_archived'}",
    "User @bot:example.org not in room !a:example.org",
    "You don't have permission to post that to the room. user_level (0) < send_level (50)",
  ];
  const passing = ["Not connected", "send_path_degraded", "Timed out", "503 Service Unavailable"];
  for (const error of [...final, ...passing]) {
    const code = await hermes.command("say", `fails ${error}`);
    expect(code, error).toBe(final.includes(error) ? "refused" : "unavailable");
  }
});
