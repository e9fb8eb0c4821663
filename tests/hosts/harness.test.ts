import { describe, expect, it } from "vitest";
import {
  buildsForSlowSuite,
  callTool,
  listen,
  needs,
  run,
  useHermes,
  users,
} from "./support/index.ts";

const builds = buildsForSlowSuite();

describe.each(builds)("the harness on Hermes $version", (build) => {
  const hermes = useHermes(build);

  it("carries a turn from Telegram to the model and back", async () => {
    hermes.model.when("Hello", "**Hello** to you, 1.5 times!");
    const reply = await hermes.telegram.dm().ask("Hello there");
    expect(reply.text).toBe("Hello to you, 1.5 times!");
    expect(reply.parseMode).toBe("MarkdownV2");
  });

  it("answers in the topic that asked", async () => {
    const topic = hermes.telegram.group({ user: users.friend, threadId: 7 });
    expect(await topic.ask("@mock_bot are you there?")).toMatchObject({ text: "Mock reply." });
  });

  it("transcribes a voice note", async () => {
    hermes.model.when("buy oat milk", "Noted.");
    const chat = hermes.telegram.dm();
    chat.sendVoice("buy oat milk");
    await chat.waitForMessage("Noted.");
    expect(hermes.model.transcriptions).toHaveLength(1);
  });

  it("runs a tool once its approval button is pressed", async () => {
    const command = "rm -rf ./no-such-folder && echo ran-$((6*7))";
    hermes.model.when("tidy", callTool("terminal", { command }), ({ toolResults }) =>
      toolResults[0]?.text.includes("ran-42") ? "Tool ran." : "Tool did not run.",
    );
    const chat = hermes.telegram.dm();
    chat.press(await chat.ask("tidy up", ({ buttons }) => buttons.length > 0), /once/i);
    expect((await chat.waitForMessage(/^Tool/)).text).toBe("Tool ran.");
  });

  it("is sent reactions", async (context) => {
    needs(context, build, "gateway_platform_event");
    const chat = hermes.telegram.dm();
    expect(chat.react(await chat.ask("Something to react to"), "👍")).toBe(true);
  });

  it("runs a one-shot CLI turn", async () => {
    const result = await hermes.run(["chat", "-Q", "-q", "A question"]);
    expect(result.output).toContain("Mock reply.");
  });

  it("has tried to reach nothing but the mocks", () => {
    expect(hermes.scratch.refused()).toEqual([]);
  });

  it("may dial a port only once it is allowed", async () => {
    const server = await listen((_, response) => void response.end());
    const dial = `import socket; socket.create_connection(("127.0.0.1", ${server.port}))`;
    const attempt = () => run(build.python, ["-c", dial], { env: hermes.env });
    expect((await attempt()).stderr).toContain("refused by the test harness");
    hermes.scratch.allowPort(server.port);
    expect((await attempt()).code).toBe(0);
    await server.close();
  });

  it("comes back after a restart", async () => {
    await hermes.gateway.restart();
    expect((await hermes.telegram.dm().ask("Still there?")).text).toBe("Mock reply.");
  });
});
