// One instance of an app's server, copied into a project that has our packed packages.
import { writeFileSync } from "node:fs";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { createHost } from "@hermes/host-ai-sdk";
import { definePlugin } from "@hermes/plugin-sdk";
import { postgresStore } from "@hermes/store-postgres";
import usageLedger from "@hermes/usage-ledger";
import { generateText } from "ai";

const NOBODY = 65_534;
// Root may write anywhere.
if (process.getuid() === 0) {
  process.setgid(NOBODY);
  process.setuid(NOBODY);
}

const { url, instance, home, modelUrl, settings, timeZone } = JSON.parse(process.env.OPTIONS);
const owner = { platform: "web", user_id: "owner", chat_id: "owner" };
const digest = definePlugin({
  name: "digest",
  description: "Sends a digest each year",
  needs: ["send"],
  schedules: {
    yearly: { cron: "0 8 1 1 *", run: (ctx) => ctx.outbox.add({ to: owner, text: "The digest" }) },
  },
});
const host = createHost({
  plugins: [usageLedger, digest],
  store: postgresStore(url, { instance }),
  ...{ home, settings, timeZone },
  owners: [owner],
  async send({ text }) {
    process.send({ sent: text });
    return { message_ids: ["1"] };
  },
});
const model = createOpenAICompatible({ name: "mock", baseURL: modelUrl })("mock-model");

const actions = {
  async ask(id) {
    const session = host.session({ platform: "web", session_id: id, user_id: id });
    return (await generateText({ model: session.model(model), prompt: "Hello" })).text;
  },
  json: async (line) => JSON.parse(await host.session(owner).command(line, { format: "json" })),
  flush: () => host.flush(),
  write: () => writeFileSync(`${home}/probe`, ""),
};

process.on("message", async ({ id, action, argument }) => {
  try {
    process.send({ id, value: await actions[action](argument) });
  } catch (error) {
    process.send({ id, error: error.message });
  }
});
process.on("disconnect", () => process.exit());
