import { describe, expect, it } from "vitest";
import {
  buildsForSlowSuite,
  callTool,
  type Script,
  useHermes,
  users,
  waitFor,
} from "./support/index.ts";
import { filesHolding, zoneAtNoon } from "./support/ledgers.ts";

/** In prompts, arguments and results below. No file of tool-ledger may hold it. */
const MARKER = "Zebrafinch";
const SCHEDULES = "plugin-data/overview/schedules.json";
// Only output costs anything, a cent a token, so that a script can set a call's price.
const prices = [{ model: "mock-model", input: 0, output: 10_000 }];
const cents = (completionTokens: number, reply: object) => ({
  ...reply,
  usage: { completionTokens },
});

/** Goes through `tool_call` where Hermes defers the tool. */
const use =
  (name: string, args: object): Script =>
  ({ tools }) =>
    cents(
      0,
      tools.includes("tool_call") && !tools.includes(name)
        ? callTool("tool_call", { name, arguments: args })
        : callTool(name, args),
    );
const tell: Script = ({ toolResults }) =>
  cents(0, { text: `Got:\n\`\`\`\n${toolResults.map(({ text }) => text).join("\n")}\n\`\`\`` });

describe.each(buildsForSlowSuite())("seeing what happened, in Hermes $version", (build) => {
  const hermes = useHermes(build, {
    plugins: ["overview", "tool-ledger", "usage-ledger", "voice-memo"],
    // Nine o'clock, when the digest is due, is then hours away.
    env: { TZ: zoneAtNoon() },
    config: {
      plugins: {
        entries: {
          "usage-ledger": { settings: { prices } },
          "voice-memo": { settings: { agent_turn: false } },
        },
      },
    },
    prepare({ model }) {
      model.on("approval", () => cents(0, { text: "ESCALATE" }));
      model.on("title", ({ system }) =>
        cents(0, system.includes("JSON") ? { json: { title: "Chat" } } : { text: "Chat" }),
      );
    },
  });
  const owner = () => hermes.telegram.dm();
  const guest = () => hermes.telegram.dm(users.friend);
  const steps = () => hermes.home.rows("plugin-data/tool-ledger/steps.jsonl");
  const endedTurns = () => steps().filter(({ kind }) => kind === "end");
  let ownersTurn = "";

  it("explains a turn with a slow tool, a failed one and a wait for approval", async () => {
    hermes.model.when(
      "Work",
      cents(10, callTool("terminal", { command: `sleep 3; echo ${MARKER}` })),
      cents(10, callTool("read_file", { path: `/nowhere/${MARKER}.txt` })),
      cents(10, callTool("terminal", { command: `rm -rf ./${MARKER}` })),
      cents(10, { text: `Worked on the ${MARKER}.` }),
    );
    const chat = owner();
    const prompt = await chat.ask(`Work on the ${MARKER}`, ({ buttons }) => buttons.length > 0);
    chat.press(prompt, "ea:deny");
    await chat.waitForMessage("Worked");
    await waitFor(() => endedTurns().length === 1, "the turn's end");

    const { text } = await chat.ask("/turn", /^Turn/);
    ownersTurn = text.slice(5, 12);
    // Where side calls are not reported, a turn's cost is a lower bound.
    const cost = build.has("post_auxiliary_call") ? "$0.40" : "$0.40+";
    expect(text).toContain(`and cost ${cost}, with 1 failure.`);
    const lines = [...text.matchAll(/^ *[\d.]+s +([\d.]+)s {2}(.+)$/gm)];
    expect(lines.map(([, , step]) => step).filter((step) => !/^(model|side)/.test(step))).toEqual([
      "terminal",
      "read_file: FAILED",
      "terminal: BLOCKED",
      "approval: denied",
    ]);
    expect(Number(lines.find(([, , step]) => step === "terminal")?.[1])).toBeGreaterThanOrEqual(3);
    expect(text).toMatch(/^Time: .*tools [\d.]+s/m);
    expect(Math.max(...lines.map(([line]) => line.length))).toBeLessThanOrEqual(40);

    await chat.ask("/turn failed", new RegExp(`^${ownersTurn} .* read_file$`, "m"));
    await chat.ask("/tool-log", /^terminal +2 +0 .*^read_file +1 +1 /ms);
    expect(filesHolding(`${hermes.home.path}/plugin-data/tool-ledger`, MARKER)).toEqual([]);
  });

  it("answers from query_ledger, and tells a guest only of their own", async () => {
    hermes.model.when("Hello", cents(7, { text: "Hi." }));
    await guest().ask("Hello", "Hi.");
    const query = { ledger: "usage-ledger", query: "7d users" };
    hermes.model.when("What did I spend", use("query_ledger", query), tell);

    const all = (await owner().ask("What did I spend this week?", /^Got/)).text;
    expect(all).toMatch(new RegExp(`^${users.owner.first_name} .*\\$0\\.40`, "m"));
    expect(all).toMatch(/^total .*\$0\.47/m);
    const own = (await guest().ask("What did I spend this week?", /^Got/)).text;
    expect(own).toMatch(/yours only.*^total [^\n]*\$0\.07/ms);
    expect(own).not.toContain(users.owner.first_name);

    await waitFor(() => endedTurns().length === 4, "the turns' ends");
    await guest().ask(`/turn ${ownersTurn}`, /There is no turn \w+ of yours/);
    await guest().ask("/overview", /^Model spend +\$0\.07/m);
    await owner().ask("/tool-log", /^query_ledger +2 /m);
  });

  it("lets the agent search the caller's memos, and nobody else's", async () => {
    const draft = "# Rent\n## Summary\n- Topic: Rent\n- Key points: Up\n- Next step: Call";
    hermes.model.when("goes up", cents(0, { text: `${draft}\n## Actions\n- Call` }));
    await guest().ask("memo: the rent goes up in March", /Saved memo 1/);
    hermes.model.when("What did I note", use("search_memos", { words: "RENT" }), tell);
    expect((await guest().ask("What did I note?", /^Got/)).text).toContain("goes up in March");
    expect((await owner().ask("What did I note?", /^Got/)).text).toContain('"matches":0');
  });

  it("sends the digest that fell due while it was down, once, with no model call", async () => {
    const digests = () => hermes.telegram.messages.filter(({ text }) => text.startsWith("Digest"));
    const schedule = () => JSON.parse(hermes.home.read(SCHEDULES));
    await hermes.gateway.stop();
    expect(digests()).toEqual([]);
    // As if the gateway had been down over two Mondays.
    const stored = schedule();
    stored.data.digest.since -= 14 * 86_400;
    hermes.home.write(SCHEDULES, JSON.stringify(stored));
    const modelCalls = hermes.model.requests.length;

    await hermes.gateway.start();
    const digest = await waitFor(() => digests()[0], "the digest");
    expect(digest.chat.id).toBe(users.owner.id);
    expect(digest.text).toMatch(/^Model spend +\$0\.47.*^Tool calls +7\b/ms);
    await waitFor(() => !hermes.home.read("plugin-data/overview/outbox.json"), "the outbox");
    const { last } = await waitFor(
      () => schedule().data.digest.last.outcome === "done" && schedule().data.digest,
      "the run's record",
    );

    await hermes.gateway.restart();
    await owner().ask("/overview", /^Overview/);
    expect(schedule().data.digest.last).toEqual(last);
    expect(digests()).toHaveLength(1);
    expect(hermes.model.requests).toHaveLength(modelCalls);
  });

  it("shows a subagent's steps within the turn that started it", async () => {
    hermes.model.when("Look it up", callTool("read_file", { path: "/nowhere/a.txt" }), "Gone.");
    hermes.model.when("Pass it on", callTool("delegate_task", { goal: "Look it up" }), "Passed.");
    await guest().ask("Pass it on", "Passed.");
    await waitFor(
      () => steps().some(({ kind, status }) => kind === "subagent" && status === "ok"),
      "the subagent's end",
    );
    // Hermes may answer the subagent's report in a turn of its own, which would take a command.
    const { turn } = steps().find(({ kind }) => kind === "subagent") ?? {};
    const { text } = await owner().ask(`/turn ${turn}`, /^Turn/);
    expect(text).toMatch(/s {2}subagent.*s {4}read_file: FAILED$/ms);
  });

  describe("in a topic, where people share the session", () => {
    const JOINED = /Several people have written during this turn/;
    const spending = use("query_ledger", { ledger: "usage-ledger", query: "7d users" });
    let lastTopic = 100;

    /** `second` sends `text` while a tool of `first`'s turn runs. Gives what the tool then said. */
    async function meanwhile(first, second, text: string, tool = spending): Promise<string> {
      const threadId = ++lastTopic;
      const [began, done] = [`began-${threadId}`, `done-${threadId}`];
      const command = `cd ${hermes.home.path}; echo yes > ${began}; until [ -e ${done} ]; do sleep 0.1; done`;
      // Hermes 0.19 adds a steering message to the tool's result.
      const goOn: Script = (request) =>
        request.toolResults[0]?.text.includes("Ask") ? tool(request) : { text: "Waited." };
      hermes.model.when(`Wait ${threadId}`, callTool("terminal", { command }), goOn, tell);
      hermes.model.when(`Ask ${threadId}`, tool, tell);
      hermes.telegram.group({ user: first, threadId }).send(`Wait ${threadId}`);
      await waitFor(() => hermes.home.read(began), "the tool");
      const chat = hermes.telegram.group({ user: second, threadId });
      await chat.ask(`${text} Ask ${threadId}`.trim());
      hermes.home.write(done, "");
      return (await chat.waitForMessage(/^Got/)).text;
    }

    it("takes a queued turn for its own sender's", async () => {
      const calls = () => hermes.home.rows("plugin-data/usage-ledger/usage.jsonl");
      const guests = await meanwhile(users.owner, users.friend, "/queue");
      expect(guests).toContain("yours only");
      expect(guests).not.toContain(users.owner.first_name);

      const owners = await meanwhile(users.friend, users.owner, "/queue", (request) =>
        cents(55, spending(request)),
      );
      expect(owners).toMatch(new RegExp(`^${users.friend.first_name} `, "m"));
      const { user, user_name } = await waitFor(
        () => calls().find(({ output_tokens }) => output_tokens === 55),
        "the call's row",
      );
      const ownersRow = calls().find(({ output_tokens }) => output_tokens === 10);
      expect({ user, user_name }).toEqual({ user: ownersRow.user, user_name: ownersRow.user_name });
    });

    it("lends nobody's rights or memos to a turn that another person joins", async () => {
      const memos = use("search_memos", { words: "rent" });
      expect(await meanwhile(users.owner, users.friend, "/steer")).toMatch(JOINED);
      expect(await meanwhile(users.friend, users.owner, "/steer", memos)).toMatch(JOINED);
    });

    it("does the same where Hermes feeds a plain message into the turn", async (context) => {
      context.skip(!build.has("agent_loop_stopped"), "Hermes 0.19 queues it");
      expect(await meanwhile(users.owner, users.friend, "")).toMatch(JOINED);
    });

    it("leaves an owner who adds to their own turn an owner", async () => {
      expect(await meanwhile(users.owner, users.owner, "/steer")).toContain(
        users.friend.first_name,
      );
    });
  });
});
