import { createHash } from "node:crypto";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { GitHubMock } from "../mocks/github.ts";
import { iso } from "../mocks/github-world.ts";
import { BOT, expectReplies, scriptAgent, WEBHOOK_SECRET } from "./support/github.ts";
import { Home } from "./support/home.ts";
import {
  addPlugins,
  buildsForSlowSuite,
  freePort,
  needs,
  succeeded,
  useHermes,
  waitFor,
} from "./support/index.ts";

const PYTHON = "hermes-github-mentions";

const builds = buildsForSlowSuite();

describe.each(builds)("github-mentions in a multiplexed profile on Hermes $version", (build) => {
  let github: GitHubMock;
  beforeAll(async () => {
    github = await GitHubMock.start();
  });
  afterAll(() => github.close());
  const hermes = useHermes(build, {
    config: { gateway: { multiplex_profiles: true } },
    start: false,
  });

  it("takes over from the Python plugin, and runs the turn in its own profile", async (context) => {
    // Hermes 0.19 loads the default profile's plugins only. This member tells the builds apart.
    needs(context, build, "ctx.on_unload");
    // A multiplexing gateway reads each profile's credentials from its own file.
    const credentials = Object.entries(hermes.env).filter(([name]) => name.startsWith("TELEGRAM_"));
    hermes.home.write(".env", credentials.map(([name, value]) => `${name}=${value}\n`).join(""));
    const port = await freePort();
    const work = new Home(join(hermes.home.path, "profiles", "work"));
    const { platforms: _, gateway: __, ...shared } = hermes.home.config();
    for (const file of [".no-bundled-skills", ".update_check", "models_dev_cache.json"]) {
      work.write(file, hermes.home.read(file));
    }
    const settings = { bot: BOT, allowed_authors: ["Alice"], profile: "work" };
    work.configure(shared);
    work.configure({
      model: { default: "work-model" },
      plugins: { enabled: [PYTHON], entries: { [PYTHON]: { settings } } },
    });
    work.write(
      ".env",
      `GITHUB_TOKEN=${github.token}\nGITHUB_MENTIONS_WEBHOOK_SECRET=${WEBHOOK_SECRET}\n`,
    );
    work.write(`plugins/${PYTHON}/plugin.yaml`, `name: ${PYTHON}\nversion: 0.4.3\n`);
    work.write(`plugins/${PYTHON}/__init__.py`, "def register(ctx):\n    pass\n");

    const done = github.post("issue_comment", `@${BOT} the Python plugin did this one`);
    const missed = github.post("review_comment", `@${BOT} and never saw this one`);
    const key = createHash("sha256").update(`${done.url}\n${done.body}`).digest("hex");
    const cursor = iso(github.now());
    const state = JSON.stringify({
      identity: { bot: BOT, profile: "work" },
      cursor,
      seen: { [key]: { "github-mention-work": cursor } },
    });
    work.write(`plugin-data/${PYTHON}/state.json`, state);

    await addPlugins(work, ["github-mentions", "--replace"]);
    expect(work.config().plugins).toMatchObject({ enabled: ["github-mentions"] });
    // Hermes takes --profile for itself, even after the subcommand.
    const urls = ["--api-url", github.apiUrl, "--webhook-url", `http://127.0.0.1:${port}/webhooks`];
    succeeded(
      await hermes.run(["github-mentions", "configure", "--profile", "work", ...urls]),
      "configure",
    );
    succeeded(await work.cli(["github-mentions", "routes", "--apply"]), "routes");
    expect(hermes.home.config().platforms).toMatchObject({
      webhook: { extra: { port, routes: { "github-mention-work--work": { profile: "work" } } } },
    });

    scriptAgent(hermes.model, github);
    await hermes.gateway.start();
    await expectReplies(github, [missed]);
    expect((await hermes.model.waitForRequest(missed.url)).model).toBe("work-model");
    const status = async () => JSON.parse((await work.cli(["github-mentions", "status"])).stdout);
    await waitFor(async () => (await status()).counts.answered === 1, "the reply to be seen");
    expect((await status()).requests).toHaveLength(1);
    expect(github.replies(done.thread)).toEqual([]);
    expect(work.read(`plugin-data/${PYTHON}/state.json`)).toBe(state);
  }, 240_000);
});
