import { createFakeHost } from "@hermes/plugin-sdk/testing";
import reactionFeedback from "@hermes/reaction-feedback";
import thumbsFix from "@hermes/thumbs-fix";
import { BOT, Bench as Watch } from "../../packages/github-mentions/test/support/bench.ts";
import {
  Chat,
  edit,
  PLAN,
  readSkill,
  writeSkill,
} from "../../packages/thumbs-fix/test/support/chat.ts";
import { compare } from "./results.ts";

/** Does `count` things from nothing, and returns how many took effect. */
type Workload = (count: number, cleanUp: (step: () => unknown) => void) => Promise<number>;

const chats: Workload = async (count, cleanUp) => {
  const host = createFakeHost({ plugins: [thumbsFix, reactionFeedback] });
  cleanUp(() => host.close());
  let told = 0;
  for (let index = 0; index < count; index++) {
    const chat = new Chat(host, { user_id: String(1000 + index) });
    await chat.react(await chat.ask(), "👍");
    await chat.ask();
    if (chat.context) told++;
    await host.advance(2);
  }
  return told;
};

const repairs: Workload = async (count, cleanUp) => {
  const host = createFakeHost({ plugins: [thumbsFix] });
  cleanUp(() => host.close());
  const chat = new Chat(host);
  let applied = 0;
  for (let index = 0; index < count; index++) {
    const name = `plan-${index}`;
    writeSkill(host, PLAN.replace("name: plan", `name: ${name}`), name);
    await chat.react(await chat.ask("plan my week", [name]), "👎");
    host.answerWith({ edits: [edit("on Sunday", "on Monday")] });
    await chat.say("weeks start on Monday");
    await chat.react(chat.lastId, "👍");
    if (readSkill(host, name).includes("Monday")) applied++;
    await host.advance(2);
  }
  return applied;
};

const mentions: Workload = async (count, cleanUp) => {
  const watch = await Watch.started({}, cleanUp);
  for (let index = 0; index < count; index++) {
    watch.github.post("issue_comment", `@${BOT} please look`);
    if (index % 10 < 9) continue;
    const before = watch.runs.length;
    await watch.step();
    for (const run of watch.runs.slice(before)) await watch.answer(run);
  }
  // Without this, half of a small run's replies would never be looked for, and it would seem cheap.
  await watch.step();
  return watch.runs.length;
};

async function seconds(workload: Workload, count: number): Promise<number> {
  const steps: (() => unknown)[] = [];
  const start = performance.now();
  const done = await workload(count, (step) => steps.push(step));
  const elapsed = (performance.now() - start) / 1000;
  for (const step of steps) await step();
  if (done !== count) throw new Error(`Only ${done} of ${count} ${workload.name} took effect`);
  return elapsed;
}

export async function scaling(): Promise<void> {
  for (const [workload, few] of [
    [chats, 20],
    [repairs, 10],
    // Polls overlap by five minutes. A shorter run would end before it reads anything twice.
    [mentions, 100],
  ] as const) {
    await seconds(workload, few);
    await compare(`${few * 10} ${workload.name} against ${few}`, {
      rounds: 5,
      ours: () => seconds(workload, few * 10),
      against: () => seconds(workload, few),
    });
  }
}
