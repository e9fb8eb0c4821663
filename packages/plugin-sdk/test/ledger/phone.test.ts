import fc from "fast-check";
import stringWidth from "string-width";
import { expect, it } from "vitest";
import { count, defineLedger, field, formats, sum, top } from "../../src/ledger/index.ts";
import { hostFor } from "./python-parity.ts";
import { declaration, line, NOW, setUp } from "./support.ts";

const usd = { unit: "usd", text: (value: number) => `$${value.toFixed(2)}` } as const;
const tableIn = (reply: string): string[] => reply.split("```")[1]?.trim().split("\n") ?? [];

/** Declared as a ledger of the first release was: headings, and no metrics. */
const RELEASED = {
  summary: {
    calls: count(),
    "never failed": count(() => false),
    tokens: sum("retry_count", formats.thousands),
    "a heading that goes on and on": sum("retry_count"),
    commonest: top("model"),
    cost: sum((row) => row.retry_count / 1e6, usd),
  },
};

function chatWith(own: object) {
  const host = hostFor(
    defineLedger({
      ...declaration,
      name: "call-ledger",
      description: "Counts calls",
      row: { ...declaration.row, model: field.text(300) },
      record: { api_request_error: { reads: ["model", "retry_count"], row: (event) => event } },
      ...own,
    }),
  );
  return {
    host,
    record: (model: string, retry_count: number) =>
      host.emit("api_request_error", { model, retry_count }),
    ask: (words = "") => host.command(`/calls ${words}`, { format: "chat" }),
  };
}

it("puts money first, shortens numbers and leaves out zeros, where nothing is declared", async () => {
  const { record, ask, host } = chatWith(RELEASED);
  await record("claude-sonnet-4-5-20250929", 1_234_567);
  await record("gpt", 12_340);
  expect(await ask()).toMatchInlineSnapshot(`
    "Calls, last 24 hours:

    \`\`\`
    model                cost  calls  tokens
    claude-so…20250929  $1.23      1    1.2M
    gpt                 $0.01      1   12.3K
    total               $1.25      2    1.2M
    \`\`\`

    Add "wide" for more."
  `);
  const terminal = (await host.command("/calls")).split("\n").slice(2);
  expect(tableIn(await ask("wide"))).toEqual(terminal);
  expect(await host.command("/calls wide")).toBe(await host.command("/calls"));
});

it("follows the declared headline, in recent too", async () => {
  const { record, ask } = chatWith({
    summary: undefined,
    metrics: {
      calls: { of: count(), meaning: "Calls" },
      retries: { of: sum("retry_count"), meaning: "Retries" },
    },
    headline: ["retries"],
    recentHeadline: ["retries"],
  });
  await record("a", 999_950);
  expect(tableIn(await ask())).toEqual(["model  retries  calls", "a           1M      1"]);
  expect(tableIn(await ask("recent"))[0]).toMatch(/^when +retries +model$/);
});

it("keeps two notes, those that say partial, and every warning", async () => {
  const footer = ["One.", "Two.", "Three.", "The total is partial."];
  const { record, ask } = chatWith({ footer });
  await record("a", 1);
  expect((await ask()).split("\n\n").slice(2)).toEqual([
    "One.",
    'The total is partial. Add "wide" for more.',
  ]);
  expect((await ask("wide")).split("\n\n").slice(2)).toEqual(footer);
  const { host } = setUp(`${line(NOW)}torn\n`);
  expect(await host.command("/calls", { format: "chat" })).toContain("Skipped 1 unreadable row");
});

it("does not explain a column that it leaves out", async () => {
  const summary = { calls: count(), lost: count(() => false) };
  const footer = ["Lost means gone.", "Calls means attempts."];
  const { record, ask } = chatWith({ footer, summary });
  await record("a", 1);
  expect(await ask()).toMatch(/```\n\nCalls means attempts\. Add "wide" for more\.$/);
  expect(await ask("wide")).toContain("Lost means gone.");
});

it("keeps the notes that the ledger calls vital", async () => {
  const footer = ["One.", "Two.", "The budget is used."];
  const { record, ask } = chatWith({ footer, vitalFooter: /budget/g });
  await record("a", 1);
  expect(await ask()).toMatch(/\n\nOne\.\n\nThe budget is used\./);
});

it("fits 40 columns, whatever the labels and amounts", async () => {
  const { record, ask } = chatWith(RELEASED);
  const label = fc.string({
    unit: fc.constantFrom("m", "-", "漢", "👍", "\n"),
    maxLength: 60,
    size: "max",
  });
  const fits = fc.asyncProperty(label, fc.maxSafeNat(), async (model, amount) => {
    await record(model, amount);
    for (const words of ["", "days", "recent", "help"]) {
      const widths = tableIn(await ask(words)).map((each) => stringWidth(each));
      expect(widths.length).toBeGreaterThan(1);
      expect(Math.max(...widths)).toBeLessThanOrEqual(40);
    }
  });
  await fc.assert(fits, { seed: 1, numRuns: 20 });
});
