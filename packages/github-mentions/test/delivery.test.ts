import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createFakeHost } from "@hermes/plugin-sdk/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { changeRequests } from "../src/commands/requests.ts";
import plugin from "../src/index.ts";
import { accounts, Bench, BOT, jsonReply, type Run, refusedConnection } from "./support/bench.ts";

const ASK = `@${BOT} please look`;
const statuses = async (bench: Bench) =>
  (await bench.status()).requests.map(({ status }) => status);
const headlines = (bench: Bench) => bench.notices.map(({ text }) => text.split(":")[0]);
const first = (bench: Bench) => bench.runs[0] as Run;

async function change(bench: Bench, action: "retry" | "drop", url: string) {
  const { id = "" } = (await bench.status()).requests.find((each) => each.url === url) ?? {};
  await changeRequests(bench.setup, action, id, () => {});
}

/** Fires the plugin's hooks as the turn of the first run would. */
function turnOf(bench: Bench, style: "old" | "v2" = "v2") {
  const host = createFakeHost({ plugins: [plugin], home: bench.home });
  onTestFinished(() => host.close());
  const { route, id } = first(bench);
  const encoded = Buffer.from(JSON.stringify(["default", route, id])).toString("base64url");
  const origin = { chat_id: style === "v2" ? `webhook:v2:${encoded}` : `webhook:${route}:${id}` };
  return (hook: "pre_llm_call" | "post_tool_call" | "on_session_end") =>
    host.emit(hook, { platform: "webhook" }, { origin, at: bench.time });
}

function loseTheAcknowledgement(bench: Bench) {
  bench.listener = (accept) => {
    bench.listener = (again) => again();
    accept();
    throw new Error("socket hang up");
  };
}

describe("delivery", () => {
  it("goes from queued to running to answered, and then forgets the text", async () => {
    const bench = await Bench.started();
    bench.github.post("issue_comment", `${ASK}\n\nA private detail`);
    bench.listener = () => {
      throw refusedConnection();
    };
    await bench.steps(12, 3600);
    expect(await statuses(bench)).toEqual(["queued"]);
    expect((await bench.status()).last_error?.message).toContain("nothing listens at");
    bench.listener = (accept) => accept();
    await bench.step();
    expect(await statuses(bench)).toEqual(["running"]);
    expect(bench.stored()).toContain("A private detail");
    await bench.answer(first(bench));
    await bench.step();
    expect(await statuses(bench)).toEqual(["answered"]);
    expect(bench.stored()).not.toContain("A private detail");
    expect(bench.notices.map(({ text }) => text)).toMatchInlineSnapshot(`
      [
        "New GitHub request: \`acme/app#1\` \`Thread 1\`
      \`please look\`
      https://github.example/acme/app/issues/1#issuecomment-1001",
        "Answered on GitHub: \`acme/app#1\` \`Thread 1\`
      \`\`\`
      Done.
      \`\`\`
      https://github.example/acme/app/issues/1#issuecomment-1002",
      ]
    `);
    await bench.step(92 * 86_400);
    expect(await statuses(bench)).toEqual([]);
  });

  it.each([
    [404, { error: "Unknown route" }, "it is missing"],
    [200, { status: "ignored" }, "ignored it"],
    [500, {}, "HTTP 500"],
  ])("makes a dead letter of a request that keeps meeting %d %j", async (status, reply, reason) => {
    const bench = await Bench.started();
    const [bad, dropped, good] = (["discussion", "discussion", "issue"] as const).map(
      (kind) => bench.github.post(kind, ASK).url,
    );
    bench.listener = (accept, { route }) =>
      route.endsWith("other") ? jsonReply(status, reply) : accept();
    await bench.step();
    expect(bench.started).toEqual([good]);
    await bench.steps(7, 3600);
    const dead = (await bench.status()).requests.filter((each) => each.status === "dead");
    expect(dead.map(({ error }) => error)).toEqual(Array(2).fill(expect.stringContaining(reason)));
    expect(headlines(bench)).toContain("Could not be started");
    bench.listener = (accept) => accept();
    await change(bench, "drop", dropped ?? "");
    await changeRequests(bench.setup, "retry", "all", () => {});
    await bench.steps(2);
    expect(bench.started).toEqual([good, bad]);
    await expect(change(bench, "retry", bad ?? "")).rejects.toThrow("it is running");
    await expect(changeRequests(bench.setup, "drop", "0000ffff", () => {})).rejects.toThrow(
      "no request has",
    );
  });

  it("does not start a queued request that was dropped, or whose author was removed", async () => {
    const bench = await Bench.started();
    const [removed, dropped, kept] = [accounts.bob, accounts.alice, accounts.alice].map(
      (who) => bench.github.post("issue", ASK, who).url,
    );
    bench.listener = () => jsonReply(429, {});
    await bench.step();
    expect(bench.posts).toHaveLength(1);
    await change(bench, "drop", dropped ?? "");
    bench.listener = (accept) => accept();
    bench.restart({ allowed_authors: ["alice"] });
    await bench.step();
    expect(bench.started).toEqual([kept]);
    expect((await bench.status()).requests).toContainEqual(
      expect.objectContaining({
        url: removed,
        status: "dead",
        error: "@bob is no longer in allowed_authors",
      }),
    );
  });

  it("queues and announces while the gateway is about to restart", async () => {
    const bench = await Bench.started();
    const file = join(bench.home, "gateway_state.json");
    writeFileSync(file, JSON.stringify({ restart_requested: true, pid: process.pid }));
    bench.github.post("issue", ASK);
    await bench.step();
    expect([bench.runs.length, headlines(bench)]).toEqual([0, ["New GitHub request"]]);
    writeFileSync(file, JSON.stringify({ restart_requested: false, pid: process.pid }));
    await bench.step(10);
    expect([bench.runs.length, bench.notices.length]).toEqual([1, 1]);
  });

  async function mentionWhile(state: object, ageSeconds = 0) {
    const bench = await Bench.started();
    const updated_at = new Date((bench.time - ageSeconds) * 1000).toISOString();
    const write = (fields: object) =>
      writeFileSync(
        join(bench.home, "gateway_state.json"),
        JSON.stringify({ pid: process.pid, updated_at, ...fields }),
      );
    write(state);
    bench.github.post("issue", ASK);
    return { bench, write };
  }

  it.each([
    ["is starting", "starting", true],
    ["has started since the last look", "running", false],
  ])("gives a gateway that %s ten seconds to settle", async (_, gateway_state, isKnown) => {
    const { bench, write } = await mentionWhile({ gateway_state });
    if (isKnown) bench.restart();
    await bench.step();
    write({ gateway_state: "running" });
    await bench.step(5);
    expect(bench.runs).toHaveLength(0);
    await bench.step(5);
    expect(bench.runs).toHaveLength(1);
  });

  it("keeps its notices until a starting gateway has connected its chats", async () => {
    const bench = await Bench.started({ max_runs_per_thread: 1 });
    bench.github.post("issue", ASK);
    await bench.step();
    await bench.answer(first(bench));
    const file = join(bench.home, "gateway_state.json");
    writeFileSync(file, JSON.stringify({ gateway_state: "starting", pid: process.pid }));
    bench.chatIsDown = true;
    const thread = bench.github.open("Issue");
    for (const _ of ["taken", "capped"]) bench.github.write(thread, "issue_comment", ASK);
    await bench.steps(20, 5);
    writeFileSync(file, JSON.stringify({ gateway_state: "running", pid: process.pid }));
    bench.chatIsDown = false;
    await bench.step(5);
    expect(headlines(bench).slice(1)).toEqual([
      "Could not be started",
      "New GitHub request",
      "Answered on GitHub",
    ]);
  });

  it.each([
    ["is running", { gateway_state: "running" }, 0],
    ["died while starting", { gateway_state: "starting", pid: spawnSync("true").pid }, 0],
    ["said long ago that it was starting", { gateway_state: "starting" }, 3600],
  ])("does not wait for a gateway that %s", async (_, state, ageSeconds) => {
    const { bench } = await mentionWhile(state, ageSeconds);
    bench.restart();
    await bench.step();
    expect(bench.runs).toHaveLength(1);
  });

  it("works on when the chat is down, and keeps a request's destination", async () => {
    const bench = await Bench.started();
    bench.chatIsDown = true;
    bench.github.post("issue", ASK);
    expect(await bench.step()).toEqual([]);
    await bench.steps(2, 5);
    bench.chatIsDown = false;
    bench.destination = { platform: "slack" };
    await bench.answer(first(bench));
    await bench.step();
    expect(bench.notices.map(({ to }) => to)).toEqual([{ platform: "telegram", chat_id: "7" }]);
  });
});

describe("after a lost acknowledgement", () => {
  async function lost() {
    const bench = await Bench.started();
    const post = bench.github.post("issue_comment", ASK);
    loseTheAcknowledgement(bench);
    await bench.step();
    return { bench, post };
  }

  it("resends the same bytes under the same id", async () => {
    const { bench, post } = await lost();
    bench.github.edit(post, `${ASK} now`);
    bench.restart();
    await bench.step();
    expect(bench.posts).toEqual([bench.posts[0], bench.posts[0]]);
    expect([bench.runs.length, await statuses(bench)]).toEqual([1, ["running"]]);
  });

  it.each([undefined, "A reply without the marker"])("finds the reply %j first", async (text) => {
    const { bench } = await lost();
    await bench.answer(first(bench), text);
    bench.knownIds.clear();
    await bench.step();
    expect([bench.posts.length, await statuses(bench)]).toEqual([1, ["answered"]]);
  });

  it("believes the hooks", async () => {
    const { bench } = await lost();
    await turnOf(bench)("pre_llm_call");
    bench.knownIds.clear();
    await bench.step();
    expect([bench.posts.length, await statuses(bench)]).toEqual([1, ["running"]]);
  });

  it("does not take another request's reply for its own", async () => {
    const bench = await Bench.started();
    const { thread } = bench.github.post("issue_comment", ASK);
    await bench.step();
    const second = bench.github.write(thread, "issue_comment", ASK);
    bench.listener = () => jsonReply(503, {});
    await bench.step();
    await bench.answer(first(bench), "One moment");
    await bench.answer(first(bench), "Done, without a marker");
    bench.listener = (accept) => accept();
    await bench.step();
    expect(bench.started.at(-1)).toBe(second.url);
  });
});

describe("following a run", () => {
  it("calls it silent after 30 idle minutes, and retry runs it under a new id", async () => {
    const bench = await Bench.started();
    const post = bench.github.post("issue", ASK);
    await bench.steps(5, 360);
    expect(await statuses(bench)).toEqual(["running"]);
    await bench.steps(3, 360);
    expect(await statuses(bench)).toEqual(["silent"]);
    expect(headlines(bench)).toEqual(["New GitHub request", "No reply has appeared on GitHub"]);
    await change(bench, "retry", post.url);
    await bench.step(5);
    expect(new Set(bench.runs.map(({ id }) => id)).size).toBe(2);
  });

  it("calls nothing silent while GitHub cannot be read, and counts a late reply", async () => {
    const bench = await Bench.started();
    bench.github.post("issue", ASK);
    await bench.step();
    bench.github.intercept = () => jsonReply(502, {});
    await bench.step(3600);
    expect(await statuses(bench)).toEqual(["running"]);
    bench.github.intercept = undefined;
    await bench.step(3600);
    await bench.answer(first(bench));
    await bench.step(3600);
    expect(headlines(bench).slice(1)).toEqual([
      "No reply has appeared on GitHub",
      "Answered on GitHub",
    ]);
  });

  it.each(["old", "v2"] as const)("reports progress from hooks with %s chat ids", async (style) => {
    const bench = await Bench.started({ progress: true });
    bench.github.post("issue", ASK);
    await bench.step();
    const fire = turnOf(bench, style);
    await bench.steps(2, 20);
    await fire("pre_llm_call");
    await bench.step(100);
    await fire("post_tool_call");
    await fire("post_tool_call");
    await bench.steps(2, 20);
    await bench.steps(5);
    await fire("on_session_end");
    await bench.steps(5);
    expect(headlines(bench)).toEqual([
      "New GitHub request",
      "Waiting for Hermes to begin",
      "Still working, 2 steps so far",
      "No activity for 5 min, after step 2",
      "No reply has appeared on GitHub",
    ]);
  });
});
