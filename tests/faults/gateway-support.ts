import { join } from "node:path";
import { expect } from "vitest";
import { pluginFiles } from "../cli/support.ts";
import { Home } from "../hosts/support/home.ts";
import { addPlugins, callTool, type Hermes, waitFor } from "../hosts/support/index.ts";
import { readRows } from "./support.ts";

/** Records each turn's text and its own secret, and counts turns in its state. */
const WITNESS = {
  ...pluginFiles("witness"),
  "index.js": `
import { definePlugin } from "@hermes/plugin-sdk";
import { count, createLedger, field, withLedger } from "@hermes/plugin-sdk/ledger";
const rows = createLedger({
  command: "witness", file: "turns.jsonl", title: "Turns", noun: "turn", hooks: ["pre_llm_call"],
  row: { text: field.text(8000), secret: field.text(40) },
  groups: { kinds: () => "turn" }, summary: { turns: count() }, recent: { text: "text" },
});
export default withLedger(definePlugin({
  name: "witness", description: "For a test",
  secrets: { WITNESS_SECRET: { description: "For a test" } },
  state: { version: 1, schema: { safeParse: (data) => ({ success: true, data }) }, initial: () => ({ turns: 0 }) },
  hooks: { pre_llm_call: { reads: ["user_message"], handle(event, ctx) {
    ctx.background(() => ctx.state.update((state) => void state.turns++));
    return rows.append(ctx, { text: event.user_message, secret: ctx.secrets.WITNESS_SECRET });
  } } },
  commands: { "witness-env": { description: "For a test", run: () => "leaks " + Object.values(process.env).filter((value) => value.includes("secret-of")).length } },
}), rows);`,
};

/** Misbehaves, while Hermes waits for it, when a message tells it to. */
const MISCHIEF = pluginFiles("mischief", {
  before: `import { writeSync } from "node:fs"; const now = Date.now;`,
  parts: `decisions: { pre_llm_call: { reads: ["user_message"], decide({ user_message: text }) {
    if (text.includes("spin")) for (const end = now() + 120000; now() < end; );
    if (text.includes("flood")) for (let i = 0; i < 20000; i++) {
      console.log("noise");
      writeSync(1, "x".repeat(1000));
      writeSync(2, "x".repeat(1000));
    }
    const shift = /shift (-?\\d+)/.exec(text);
    if (shift) Date.now = () => now() + shift[1] * 1000;
  } } }`,
});

/** A Python plugin that moves the wall clock of Hermes' process, and has Hermes reload plugins. */
const LEVERS = `import threading, time
from hermes_cli.plugins import discover_plugins
time.unshifted = getattr(time, "unshifted", time.time)
def shift(seconds):
    time.time = lambda: time.unshifted() + int(seconds)
    return "shifted"
def reload(_):
    def run():
        discover_plugins(force=True)
        time.reloads = getattr(time, "reloads", 0) + 1
    threading.Thread(target=run).start()
    return "reloading"
def register(ctx):
    ctx.register_command("shift", shift, description="For a test")
    ctx.register_command("rescan", reload, description="For a test")
    ctx.register_command("rescans", lambda _: f"rescans {getattr(time, 'reloads', 0)}", description="For a test")
`;

export async function addTestPlugins(hermes: Hermes, home = hermes.home): Promise<void> {
  const folders = Object.entries({ witness: WITNESS, mischief: MISCHIEF }).map(([name, files]) => {
    const folder = new Home(join(hermes.scratch.root, name));
    for (const [file, text] of Object.entries(files)) folder.write(file, text);
    return folder.path;
  });
  await addPlugins(home, folders);
  home.write("plugins/levers/plugin.yaml", "name: levers\nversion: 1.0.0\n");
  home.write("plugins/levers/__init__.py", LEVERS);
  home.enable("levers");
}

let turns = 0;

/** A whole turn, with a tool call, in a chat of its own. Returns the text that started it. */
export async function finishTurn(hermes: Hermes, words = "", telegram = hermes.telegram) {
  const text = `Turn ${++turns}. ${words}`.trim();
  hermes.model.when(
    `Turn ${turns}.`,
    callTool("terminal", { command: "echo ran-$((6*7))" }),
    ({ toolResults }) => `Result: ${toolResults.at(-1)?.text.includes("ran-42")}`,
  );
  const reply = await telegram.group({ id: -1000 - turns }).ask(text, "Result");
  expect(reply.text).toBe("Result: true");
  return text;
}

export function witnessed(home: Home): Record<string, unknown>[] {
  const rows = [];
  if (home.read("plugin-data/witness/turns.jsonl"))
    readRows(join(home.path, "plugin-data", "witness"), (row) => rows.push(row));
  return rows;
}

export async function expectRecordedOnce(home: Home, texts: string[]): Promise<void> {
  const counts = () => {
    const rows = witnessed(home);
    return texts.map((text) => rows.filter((row) => String(row.text).includes(text)).length);
  };
  await expect.poll(counts, { timeout: 60_000 }).toEqual(texts.map(() => 1));
}

/** The bridge records its state once a second, so the first look can be too early. */
export function doctorSaying(hermes: Hermes, cause: RegExp, home = hermes.home) {
  let output = "";
  const look = async () => {
    const result = await home.cli(["doctor"], { env: { PATH: hermes.env.PATH } });
    output = result.output;
    return cause.test(output) && result;
  };
  return waitFor(look, () => `doctor to say ${cause}. It said:\n${output}`, 45_000);
}
