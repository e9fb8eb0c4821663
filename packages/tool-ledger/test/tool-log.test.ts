import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import plugin from "../src/index.ts";
import { guest, open, Turn, troubledTurn } from "./support.ts";

const json = async (host, line, origin?) =>
  JSON.parse(await host.command(line, { format: "json", ...(origin && { origin }) }));

it("counts calls, failures and blocks, and times tools without their waits for approval", async () => {
  const host = open();
  await troubledTurn(host);
  const turn = await new Turn(host, "second").begin();
  await turn.approval(30, "deny");
  await turn.tool("web_extract", 60, { status: "timeout" });
  await turn.tool("write_file", 0, { status: "blocked" });
  expect(await host.command("/tool-log")).toMatchInlineSnapshot(`
    "Tool calls, last 24 hours:

    tool         calls  failed  blocked   p50    p95
    terminal         2       0        1  1.0s   1.0s
    web_extract      2       1        0   36s  1m00s
    read_file        1       1        0  0.2s   0.2s
    write_file       1       0        1     -      -
    total            6       2        2  6.5s  1m00s

    Times leave out waits for approval."
  `);
  expect(await host.command("/tool-log", { format: "chat" })).toMatchInlineSnapshot(`
    "Tool calls, last 24 hours:

    \`\`\`
    tool         calls  failed   p50    p95
    terminal         2       0  1.0s   1.0s
    web_extract      2       1   36s  1m00s
    read_file        1       1  0.2s   0.2s
    write_file       1       0     -      -
    total            6       2  6.5s  1m00s
    \`\`\`

    Times leave out waits for approval. Add "wide" for more."
  `);
  expect((await json(host, "/tool-log models")).rows).toMatchObject([
    { model: "gpt-5-mini", calls: 6 },
  ]);
  expect((await json(host, "/tool-log platforms")).rows).toMatchObject([
    { platform: "telegram", calls: 6 },
  ]);
  const recent = await json(host, "/tool-log recent 2");
  expect(recent.rows.map(({ tool }) => tool)).toEqual(["write_file", "web_extract"]);
  expect(recent.row_count).toBe(6);
  expect(host.problems).toEqual([]);
});

it("shows a guest only their own calls, and lets only an owner clear", async () => {
  const host = open();
  await troubledTurn(host);
  await (await new Turn(host, "theirs", guest).begin()).tool("memory", 1);
  expect((await json(host, "/tool-log", guest)).rows).toMatchObject([{ tool: "memory" }]);
  expect(await host.command("/tool-log clear", { origin: guest })).toContain("Only an owner");
  await host.command("/tool-log clear");
  expect(await host.command("/turn")).toContain("No turn of yours");
});

it("counts a call that is delivered twice once, but not two that share a provider's id", async () => {
  const host = open();
  const turn = await new Turn(host, "turn").begin();
  for (const _ of [1, 2]) {
    await turn.model(1);
    for (const _ of [1, 2]) await turn.tool("memory", 0, { tool_call_id: "call_0" });
  }
  expect((await json(host, "/tool-log")).rows).toMatchObject([{ calls: 2 }]);
});

it("keeps one step for a side call or an answer that is delivered twice", async () => {
  const host = open();
  const turn = await new Turn(host, "turn").begin();
  for (const _ of [1, 2]) {
    await turn.emit("post_auxiliary_call", { api_request_id: "side", aux_task: "title" });
    await turn.emit("post_approval_response", { tool_call_id: "call_0", choice: "once" });
  }
  const rows = readFileSync(join(host.home, "plugin-data/tool-ledger/steps.jsonl"), "utf8");
  expect(rows.match(/(?<="kind":")\w+/g)).toEqual(["start", "side", "approval"]);
});

it("is handed no text, decides nothing, and stores no plain id", async () => {
  const kinds = plugin.observers.flatMap(({ fields }) => fields.map(({ kind }) => kind));
  expect(new Set(kinds)).toEqual(new Set(["label", "number", "boolean", "code"]));
  expect(plugin.decisions).toEqual([]);
  const host = open();
  const turn = await new Turn(host, "secret-turn").begin({ user_message: "secret" });
  await turn.tool("terminal", 1, {
    args: { a: "secret" },
    result: "secret",
    error_message: "secret",
  });
  await host.restart();
  const stored = readFileSync(join(host.dataDir("tool-ledger"), "steps.jsonl"), "utf8");
  expect(stored).toContain("terminal");
  expect(stored).not.toContain("secret");
});

it("takes empty payloads, and counts a tool call that belongs to no turn", async () => {
  const host = open();
  for (const { hook } of plugin.observers) await host.emit(hook, {});
  expect((await json(host, "/tool-log")).rows).toMatchObject([{ tool: "unknown", p50: null }]);
  expect((await json(host, "/turn recent")).total).toBe(0);
  expect(host.problems).toEqual([]);
});
