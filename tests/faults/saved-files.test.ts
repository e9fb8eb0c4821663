import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { mistypedFields, readRecording } from "../../packages/cli/src/recording.ts";
import { openHermesConfig } from "../../packages/host-hermes/src/config/index.ts";
import { line, NOW, setUp } from "../../packages/plugin-sdk/test/ledger/support.ts";

type Save = (text: string) => string | Buffer;

const HARMLESS: [string, Save][] = [
  ["CRLF and a BOM", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["mixed line ends", (text) => text.replace("\n", "\r\n")],
  ["no final newline", (text) => text.trimEnd()],
  ["blank lines", (text) => `${text.replace("\n", "\n   \n")}\n\n`],
];
const HARMLESS_TO_JSON_LINES: [string, Save][] = [
  ...HARMLESS,
  ["bare carriage returns", (text) => text.replaceAll("\n", "\r")],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["big-endian UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
];
const fenced: Save = (text) => `\`\`\`\n${text}\`\`\`\n`;
const trailingComma: Save = (text) => text.replace(/\n$/, ",\n");

function saved(name: string, content: string | Buffer): string {
  const folder = mkdtempSync(join(tmpdir(), "saved-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

describe("a ledger", () => {
  const CLEAN = line(NOW - 2, "é", 1) + line(NOW - 1, "b", 2);

  it.each(HARMLESS_TO_JSON_LINES)("is read with %s", async (_, save) => {
    const { numbers, json } = setUp(save(CLEAN));
    expect([await numbers(), (await json()).warnings]).toEqual([[1, 2], []]);
  });

  it.each<[string, Save, number[], RegExp]>([
    ["a Markdown fence", fenced, [1, 2], /Skipped 2 .* not one whole JSON object/],
    ["a trailing comma", trailingComma, [1], /Skipped 1 .* not one whole JSON object/],
    ["a quoted number", (text) => text.replace(":2}", ':"2"}'), [1], /Skipped 1 .* retry_count/],
    ["a time as text", (text) => text.replace(/\d+/, '"n/a"'), [2], /Skipped 1 .* epoch seconds/],
  ])("says what it skipped for %s", async (_, save, kept, warning) => {
    const { numbers, host } = setUp(save(CLEAN));
    expect(await numbers()).toEqual(kept);
    expect(await host.command("/calls all")).toMatch(warning);
  });
});

describe("a recording", () => {
  const CALLS = [1, 2].map((at) => ({ at, hook: "pre_llm_call", kwargs: { model: "é" } }));
  const CLEAN = CALLS.map((call) => `${JSON.stringify(call)}\n`).join("");
  const read = (save: Save) => readRecording(saved("calls.jsonl", save(CLEAN)));

  it.each(HARMLESS_TO_JSON_LINES)("is read with %s", (_, save) => {
    expect(read(save)).toEqual(CALLS);
  });

  it.each<[string, Save, RegExp]>([
    ["a Markdown fence", fenced, /line 1 of .* is not JSON/],
    ["a trailing comma", trailingComma, /line 2 of .* is not JSON/],
    ["milliseconds", (text) => text.replace(":2,", `:${NOW}000,`), /line 2 .* not milliseconds/],
    ["Latin-1", (text) => Buffer.from(text, "latin1"), /is not UTF-8/],
  ])("is refused for %s", (_, save, cause) => {
    expect(() => read(save)).toThrow(cause);
  });

  it("has its quoted numbers and booleans named", () => {
    const call = (kwargs) => ({ at: 1, hook: "post_auxiliary_call", kwargs });
    const clean = call({ api_duration: 1.5, streaming: null, usage: { input_tokens: 1 } });
    const quoted = call({ api_duration: "1.5", usage: { input_tokens: "1" } });
    expect(mistypedFields([clean])).toEqual([]);
    expect(mistypedFields([clean, quoted]).sort()).toEqual([
      "api_duration of post_auxiliary_call is not always a number",
      "usage.input_tokens of post_auxiliary_call is not always a number",
    ]);
  });
});

describe("config.yaml", () => {
  const CLEAN = "model: é\nplugins:\n  enabled:\n    - a\n";
  const open = (save: Save) => openHermesConfig(dirname(saved("config.yaml", save(CLEAN))));

  it.each(HARMLESS)("is edited with %s", async (_, save) => {
    const config = open(save);
    await config.change([{ path: ["plugins", "enabled"], value: ["a", "b"] }]);
    expect(await config.read()).toEqual({ model: "é", plugins: { enabled: ["a", "b"] } });
  });

  it("is read with a repeated key as Hermes 0.19 reads it", async () => {
    expect(await open((text) => `${text}model: b\n`).read()).toMatchObject({ model: "b" });
  });

  it.each<[string, Save, RegExp]>([
    ["tabs", (text) => text.replaceAll("  ", "\t"), /line 3 starts with a tab/],
    ["a Markdown fence", fenced, /line 1, column 1 .*Markdown fence/],
    ["a no-break space", (text) => text.replace(": ", ":\u00a0"), /line 1.*no-break space/],
    ["Latin-1", (text) => Buffer.from(text, "latin1"), /not saved as UTF-8/],
  ])("is refused for %s", async (_, save, cause) => {
    await expect(open(save).read()).rejects.toThrow(cause);
  });
});
