// The repair flow as a chat, on the SDK's fake host in a scratch home. Build the packages first.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import thumbsFix from "../dist/index.js";

const SKILL = "weekly-report";
const DATE_FORMAT = /[DMY]{2,4}\/[DMY]{2,4}\/[DMY]{2,4}/;
const origin = { platform: "telegram", chat_id: "1", chat_type: "dm", user_id: "1" };
const host = createFakeHost({ plugins: [thumbsFix], origin });
let printed = 0;
let turns = 0;
/** The agent's copy of the skill. As in a real conversation, it is stale until it is read again. */
let loadedSkill;

/**
 * @param {string} who
 * @param {string} text
 */
function print(who, text) {
  const lines = text.split("\n").filter((line) => line !== "" && !line.startsWith("```"));
  console.log(`${who.padEnd(12)}${lines.join(`\n${" ".repeat(12)}`)}\n`);
}

/** Prints what the plugin has sent, and returns the id of its last message. */
function printSent() {
  for (const { text } of host.sent.slice(printed)) print("thumbs-fix", text);
  printed = host.sent.length;
  return host.sent.at(-1)?.message_id;
}

/**
 * The scripted model's report: the skill's rows, with dates in the format that the skill names.
 * @param {string} skill
 */
function report(skill) {
  const rows = [...skill.matchAll(/^\| (\d+ \w+ \d+) \| (\d+) \|$/gm)];
  const lines = rows.map(([, day, orders]) => {
    const [YYYY, MM, DD] = new Date(`${day} UTC`).toISOString().split(/[-T]/);
    const date = DATE_FORMAT.exec(skill)[0].replace(/\w+/g, (part) => ({ YYYY, MM, DD })[part]);
    return `${date}: ${orders} orders`;
  });
  const total = rows.reduce((sum, [, , orders]) => sum + Number(orders), 0);
  return ["Weekly report", ...lines, `Total: ${total} orders`].join("\n");
}

/**
 * The scripted model's draft: the skill's date format gives way to the one in the complaint.
 * @param {{ input: string }} request
 */
function draft({ input }) {
  const [old_string, new_string] = input.match(new RegExp(DATE_FORMAT, "g"));
  return { edits: [{ old_string, new_string }] };
}

/** @param {string} text */
async function type(text) {
  print("You", text);
  const event = { text, message_type: "text", message_id: host.nextMessageId(), source: origin };
  await host.decide("pre_gateway_dispatch", { event });
  if (text.startsWith("/")) print("thumbs-fix", await host.command(text, { format: "chat" }));
  return printSent();
}

async function askForReport() {
  const user_message = "Give me the weekly report.";
  await type(user_message);
  const turn = { session_id: "demo", turn_id: `turn-${++turns}`, platform: "telegram" };
  const note = await host.decide("pre_llm_call", { ...turn, user_message });
  if (!loadedSkill || note?.context.includes(SKILL)) {
    loadedSkill = await readFile(join(host.home, "skills", SKILL, "SKILL.md"), "utf8");
    await host.emit("post_tool_call", { ...turn, tool_name: "skill_view", args: { name: SKILL } });
  }
  await host.emit("on_session_end", turn);
  print("Agent", report(loadedSkill));
  return host.nextMessageId();
}

/**
 * @param {string} message_id
 * @param {string} emoji
 */
async function react(message_id, emoji) {
  print("You", `(react ${emoji})`);
  const payload = { chat_id: origin.chat_id, message_id, emojis: [emoji] };
  await host.emit("gateway_platform_event", {
    platform: "telegram",
    event_type: "reaction",
    payload,
  });
  printSent();
}

try {
  console.log("The real thumbs-fix plugin, in a simulated chat and a scratch folder.");
  console.log("The model is scripted: it takes its date format from the skill text it is given.\n");
  await type("/feedback demo");
  await react(await askForReport(), "👎");
  host.answerWith(draft);
  await react(await type("I want dates as DD/MM/YYYY."), "👍");
  await askForReport();
  await type("/feedback undo");
  await askForReport();
  for (const { where, message } of host.problems) console.error(`${where} failed: ${message}`);
  process.exitCode = host.problems.length > 0 ? 1 : 0;
} finally {
  await host.close();
}
