import { describe, expect, it } from "vitest";
import { draftFiles, keepRunning } from "../cli/dev-session.ts";
import { useFolders } from "../cli/support.ts";
import { users } from "../mocks/index.ts";
import { buildsForSlowSuite, useHermes } from "./support/index.ts";

const folder = useFolders();

describe.each(buildsForSlowSuite())("Hermes $version", (build) => {
  const hermes = useHermes(build, { start: false });

  it("runs a plugin's source, reloads it on save, and lets go of it", async () => {
    const source = folder(draftFiles("first draft"));
    const save = (greeting: string, more?: string) =>
      source.write("src/index.ts", draftFiles(greeting, more)["src/index.ts"] ?? "");
    const config = hermes.home.config().plugins;
    const dev = keepRunning(hermes.home, ["dev", source.path], { HERMES_BIN: build.bin });
    await dev.shows("Waiting for Hermes");
    await hermes.gateway.start();
    await dev.shows("Hermes has draft.");
    const chat = hermes.telegram.dm();
    hermes.model.when(/hello|throw|goodbye/, "Noted.");
    await chat.ask("hello", /Noted/);
    await dev.shows('event   draft: pre_llm_call {"user_message":"hello"}');
    await dev.shows("debug   draft: printed \\u001b[2J");
    await dev.shows('verdict draft: pre_llm_call {"context":"first draft"}');
    await chat.ask("/greet now", /on purpose/);
    await dev.shows(`${source.path}/src/fail.ts:3:9`);

    save('"');
    await dev.shows("The last good version stays.");
    await chat.ask("/greet", /first draft/);
    const hook = 'hooks: { post_llm_call: { reads: ["assistant_response"], handle() {} } },';
    save("second draft", hook);
    await dev.shows("Reloaded draft.");
    const greeting = async () => (await chat.ask("/greet")).text;
    await expect.poll(greeting, { timeout: 30_000 }).toBe("second draft");
    await chat.ask("hello again", /Noted/);
    await dev.shows('post_llm_call {"assistant_response":"Noted."}');
    const { stdout } = await hermes.home.cli(["doctor"]);
    expect(stdout).toContain(`telegram's owner is ${users.owner.id}`);
    expect(stdout).toContain(`${source.path}/src/fail.ts:3:9`);

    expect((await dev.stop()).code).toBe(0);
    expect(hermes.home.config().plugins).toEqual(config);
    const other = hermes.telegram.group({ id: -77 });
    await other.ask("goodbye", /Noted/);
    expect(JSON.stringify(hermes.model.requests.at(-1))).not.toContain("second draft");
    expect(hermes.home.read("node-plugins/logs/draft.jsonl")).toBe("");
    expect(hermes.home.read("plugin-data/draft/notices.json")).toBe("");
  });
});
