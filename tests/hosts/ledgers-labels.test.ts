import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { buildsForSlowSuite, useHermes } from "./support/index.ts";

describe.each(buildsForSlowSuite())("Hermes $version", (build) => {
  const hermes = useHermes(build, { plugins: ["error-ledger"] });

  it("shows labels and arguments that look like attachments or fences as text", async () => {
    // Hermes 0.19 can leave a command unanswered that follows another at once in the same chat.
    let id = -7000;
    const newChat = () => hermes.telegram.group({ id: id-- });
    const file = join(hermes.scratch.root, "notes.pdf");
    writeFileSync(file, "private");
    const labels = [`MEDIA:${file}`, file, "``` *a* \\ `b`", "[[as_document]]"];
    const rows = labels.map((model) => `${JSON.stringify({ ts: Date.now() / 1000, model })}\n`);
    hermes.home.write("plugin-data/error-ledger/errors.jsonl", rows.join(""));
    const shown = async (command, pattern) =>
      (await newChat().ask(command, pattern)).text.replaceAll("\u200b", "");

    // Hermes takes out of the text whatever it attaches.
    const table = await shown("/errors wide", /Provider errors/);
    for (const label of labels) expect(table).toContain(`\n${label}  `);
    expect(await shown(`/errors --tz MEDIA:${file}`, /Unknown time zone/)).toContain("MEDIA:/");
    expect(hermes.telegram.calls.filter(({ method }) => method === "sendDocument")).toEqual([]);
  });
});
