import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { withUserInput } from "../../host-hermes/src/user-input.ts";
import { enrich } from "../src/enrich.ts";
import { settings } from "../src/settings.ts";
import { clarify, shown, start, turn } from "./support.ts";

const request = "Add sign-in to the shop, please";
const found = `What I found: You asked “${request}”`;

async function started(user_message = request, given: object = {}) {
  const host = start(given);
  await host.emit("pre_llm_call", withUserInput({ ...turn, user_message }));
  return host;
}

const lookup = (tool_name: string, args: object, result: object, status = "ok") => ({
  ...turn,
  tool_name,
  args,
  status,
  result: JSON.stringify(result),
});

describe("a bare question", () => {
  it("is framed in each of the three shapes, with evidence on the first only", async () => {
    const host = await started();
    const first = `Decision: Which?\n${found}`;
    const choices = ["B", "A"];
    expect(await clarify(host, { question: "Which?", choices })).toEqual({
      question: first,
      choices,
    });
    const both = [{ question: first }, { question: "Decision: When?" }];
    expect(await clarify(host, { questions: ["Which?", "When?"] })).toEqual({ questions: both });
    expect(
      await clarify(host, { questions: [{ question: "Which?" }, { question: "When?" }] }),
    ).toEqual({ questions: both });
  });

  it("lists what was really read and searched", async () => {
    const host = await started("Add login");
    for (const event of [
      lookup("read_file", { path: "/home/ada/shop/src/auth.ts" }, { content: "private" }),
      lookup("read_file", { path: "missing.ts" }, { error: "not found" }),
      lookup("read_file", { path: "held.ts" }, {}, "blocked"),
      lookup("search_files", { pattern: "supabase" }, { total_count: 3 }),
    ]) {
      await host.emit("post_tool_call", event);
    }
    expect(await shown(host, "Which?")).toBe(
      "Decision: Which?\nWhat I found: I read src/auth.ts · I searched for “supabase” (3)",
    );
  });

  it("gets nothing from another turn or one that has ended", async () => {
    const host = await started();
    expect(await shown(host, "Which?", { ...turn, turn_id: "t2" })).toBe("Decision: Which?");
    await host.emit("on_session_end", turn);
    expect(await shown(host, "Which?")).toBe("Decision: Which?");
  });

  it("quotes 180 characters of the user's own words, on one line", async () => {
    const host = await started(`[Replying to: "earlier"]\n\nfirst\n\n line ${"🌙".repeat(300)}`);
    expect(await shown(host, "Which?")).toContain(`“first line ${"🌙".repeat(169)}…”`);
  });

  it.each([
    "too short",
    '[IMPORTANT: The user has invoked the "deploy" skill and wants it followed]',
    `call the API with sk-${"a".repeat(20)}`,
    `send the header Bearer ${"b".repeat(12)}`,
    `use this one: ${"-".repeat(5)}BEGIN RSA PRIVATE KEY${"-".repeat(5)}`,
    "log in to the shop, my password is hunter2",
    "set the variable DB_PASSWORD=hunter2 for me",
    "connect to postgres://ada:hunter2@db/shop",
    `push it with ghp_${"c".repeat(20)}`,
    `${"a long preamble ".repeat(30)} api key: 12`,
  ])("does not quote %j", async (message) => {
    expect(await shown(await started(message), "Which?")).toBe("Decision: Which?");
  });

  it("drops evidence to stay within 780 characters", async () => {
    const host = await started("word ".repeat(60));
    for (const letter of "abc") {
      await host.emit(
        "post_tool_call",
        lookup("search_files", { pattern: letter.repeat(90) }, { total_count: 1_000_000 }),
      );
    }
    const text = String(await shown(host, "q".repeat(239)));
    expect(text.length).toBeLessThanOrEqual(780);
    expect(text).toContain("bbb");
    expect(text).not.toContain("ccc");
  });
});

it.each([
  "",
  "  ",
  "Decision: keep it?",
  "Keep it? **Recommendation**: yes",
  "x".repeat(240),
  "Keep it?\nThe TRADE-off is cost.",
])("leaves %j alone", async (question) => {
  const args = { questions: [{ question }] };
  const host = await started();
  expect(
    await host.decide("pre_tool_call", { ...turn, tool_name: "clarify", args }),
  ).toBeUndefined();
});

it("uses the user's labels, in its own briefs and the model's", async () => {
  const labels = {
    decision: "결정",
    found: "확인한 내용",
    why: "중요한 이유",
    recommendation: "추천 $&",
  };
  const host = await started(request, { labels });
  expect(await shown(host, "어느 쪽?")).toBe(`결정: 어느 쪽?\n확인한 내용: 💬 “${request}”`);
  expect(await shown(host, "결정： 어느 쪽?")).toBe("결정： 어느 쪽?");
  expect(
    await shown(host, "Decision: 가\nWhat I found: 나\n**Why it matters:** 다\nRecommendation: 라"),
  ).toBe("결정: 가\n확인한 내용: 나\n**중요한 이유:** 다\n추천 $&: 라");
});

it("tags only the first question when probe_marker is on", async () => {
  expect(await clarify(start({ probe_marker: true }), { questions: ["A?", "B?"] })).toEqual({
    questions: [{ question: "[decision-brief probe] Decision: A?" }, { question: "Decision: B?" }],
  });
});

it("never changes choices, their order, multi_select or any other field", () => {
  const text = fc.oneof(
    fc.string({ unit: "grapheme", maxLength: 300 }),
    fc.constant("Decision: x"),
  );
  const entry = fc.record(
    {
      question: fc.oneof({ arbitrary: text, weight: 5 }, fc.jsonValue()),
      choices: fc.oneof(fc.array(text, { maxLength: 6 }), fc.jsonValue()),
      multi_select: fc.oneof(fc.boolean(), fc.jsonValue()),
      context: fc.jsonValue(),
    },
    { requiredKeys: ["question"] },
  );
  const shapes = fc.oneof(
    entry,
    fc.record({ questions: fc.array(fc.oneof(entry, text, fc.constant(null))), context: text }),
  );
  const known = {
    request: { kind: "request" as const, text: request },
    lookups: [],
    held: [{ fingerprint: "f", summary: "terminal: deploy", why: "It is live." }],
  };
  const rest = (item: unknown): unknown => {
    if (typeof item === "string") return {};
    if (item === null) return null;
    const { question: _question, questions, ...others } = item as Record<string, unknown>;
    return Array.isArray(questions) ? { ...others, questions: questions.map(rest) } : others;
  };
  let changed = 0;
  fc.assert(
    fc.property(shapes, fc.boolean(), (args, probe_marker) => {
      const before = JSON.stringify(args);
      const changes = enrich(
        args,
        known,
        settings.parse({ probe_marker, labels: { decision: "결정" } }),
      );
      if (changes) changed++;
      expect(rest({ ...args, ...changes })).toEqual(rest(args));
      expect(JSON.stringify(args)).toBe(before);
    }),
    { seed: 4, numRuns: 300 },
  );
  expect(changed).toBeGreaterThan(150);
});
