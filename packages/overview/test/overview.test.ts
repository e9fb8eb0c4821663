import { count, defineLedger, field } from "@hermes/plugin-sdk/ledger";
import { describe, expect, it } from "vitest";
import { busyHome, guest, job, open, owner, person } from "./support.ts";

const chat = { format: "chat" } as const;

const parcels = (prepare?: () => never) =>
  defineLedger({
    name: "parcels",
    description: "A stranger's ledger",
    command: "parcels",
    file: "parcels.jsonl",
    title: "Parcels",
    row: { carrier: field.label(40), lost: field.flag() },
    record: { on_session_end: { reads: [], row: () => undefined } },
    groups: { carriers: "carrier" },
    metrics: {
      parcels: { of: count(), meaning: "Parcels sent" },
      lost: { of: count("lost"), meaning: "Parcels lost", failuresOf: "parcels" },
    },
    recent: ["carrier"],
    prepare,
  });

describe("/overview", () => {
  it("is one phone screen that leads with what deserves attention", async () => {
    const { host } = busyHome();
    expect(await host.command("/overview", chat)).toMatchInlineSnapshot(`
      "Overview, last 7 days. Worth a look:

      • The job "Morning news" cost $4.10, 3.4× the $1.20 before.
      • web_extract failed 14 of 36 calls, against 1 of 41 before.

      \`\`\`
      figure              now  change
      Model spend      $10.20    +46%
        calls             102    +46%
      Provider errors       4   was 5
      Streaming speed
        streams            61     +5%
        first text      0.90s    -10%
      Reactions             2   was 1
        thumbs up           1      0%
        thumbs down         1   was 0
      Stopped turns         0   was 3
      Tool calls          140     +7%
        failed             14   was 1
        p50              0.4s      0%
        p95              0.4s      0%
      \`\`\`

      Compared with the 7 days before."
    `);
    expect(await host.command("/overview 7d")).toMatchInlineSnapshot(`
      "Overview, last 7 days. Worth a look:

      • The job "Morning news" cost $4.10, 3.4× the $1.20 before.
      • web_extract failed 14 of 36 calls, against 1 of 41 before.

      figure              now  before  change
      Model spend      $10.20   $7.00    +46%
        calls             102      70    +46%
      Provider errors       4       5    -20%
      Streaming speed
        streams            61      58     +5%
        first text      0.90s   1.00s    -10%
      Reactions             2       1   +100%
        thumbs up           1       1      0%
        thumbs down         1       0     new
      Stopped turns         0       3   -100%
      Tool calls          140     131     +7%
        failed             14       1  +1300%
        p50              0.4s    0.4s      0%
        p95              0.4s    0.4s      0%

      Compared with the 7 days before."
    `);
    expect(host.problems).toEqual([]);
  });

  it("shows a guest only their own spending, and nobody else's job", async () => {
    const reply = await busyHome().host.command("/overview", { ...chat, origin: guest });
    expect(reply).toMatch(/^Model spend +\$0\.60 +-25%$/m);
    expect(reply).toContain("Yours only: Model spend.");
    expect(reply).not.toMatch(/Morning|web_extract|Tool calls/);
  });

  it("takes any window, and compares nothing with all", async () => {
    const { host } = busyHome();
    expect(await host.command("/overview all")).toMatch(/^figure +now\nModel spend +\$17\.20$/m);
    expect(await host.command("/overview yesterday")).toBe(
      "Overview, yesterday: nothing recorded.",
    );
    expect(await host.command("/overview 7days", chat)).toMatch(
      /^Unknown option: 7days\n\n\/overview/,
    );
  });

  it("covers a stranger's ledger by its declaration, and keeps its labels text", async () => {
    const { host, fill } = open({ plugins: [parcels()] });
    fill("parcels", [10, 10], { carrier: "@everyone *mule*" });
    fill("parcels", [0, 5], { carrier: "@everyone *mule*", lost: true });
    const reply = await host.command("/overview", chat);
    expect(reply).toMatch(/^Parcels +15 +\+50%\n {2}lost +5 +was 0$/m);
    expect(reply).toContain("`*mule*` failed 5 of 15 parcels, against 0 of 10 before.");
    expect(reply).not.toContain("@everyone");
  });

  it("says which ledgers saw only part of the period before, or lack their hook", async () => {
    const { host, spend } = open({ hooks: ["post_api_request", "post_auxiliary_call"] });
    spend([5, 5]);
    const reply = await host.command("/overview 10d", chat);
    expect(reply).toContain("Only part of that was recorded for: Model spend.");
    expect(reply).toMatch(/^This host lacks hooks for: error-ledger, .*tool-ledger\.$/m);
  });

  it("compares nothing with a time before a ledger's first row", async () => {
    const { host, spend, tools } = open();
    tools("terminal", [0, 3]);
    expect(await host.command("/overview", chat)).not.toMatch(/change|Compared|was 0/);
    spend([20, 30]);
    const reply = await host.command("/overview", chat);
    expect(reply).toMatch(/^Model spend +\$3\.00 +\+50%$.*^Tool calls +3 +new\n {2}p50 +0\.4s$/ms);
  });

  it("says where a lower bound is explained", async () => {
    const { host, spend } = open();
    spend([20, 30]);
    spend([0, 1], { model: "unheard-of", input_tokens: 5, reported_usd: null });
    const reply = await host.command("/overview", chat);
    expect(reply).toMatch(/^Model spend +\$3\.00\+ +was \$2\.00$/m);
    expect(reply).toContain("A + marks a lower bound, explained by: /spend.");
  });

  it("says when no ledger is installed, and names one that fails", async () => {
    expect(await open({ plugins: [] }).host.command("/overview")).toContain(
      "no ledger is installed",
    );
    const broken = parcels(() => {
      throw new Error("no disk");
    });
    expect(await open({ plugins: [broken] }).host.command("/overview")).toContain(
      "parcels: Left out: no disk",
    );
  });
});

describe("what deserves attention", () => {
  it.each([
    [[10, 30], ['The job "News" cost $3.00, 3.0× the $1.00 before.']],
    [[0, 10], ['The job "News" cost $1.00, up from nothing.']],
    [[1, 9], []],
    [[100, 190], []],
  ])("a job's calls at ten cents going %j", async (counts, expected) => {
    const { spend, findings } = open();
    spend([50, 50], person(owner, "Owner"));
    spend(counts, job("News"));
    expect(await findings()).toEqual(expected);
  });

  it("names a person if no job grew, and no model when only the model changed", async () => {
    const home = open();
    home.spend([50, 0], person(owner, "Owner"));
    home.spend([0, 50], { ...person(owner, "Owner"), model: "newer" });
    expect(await home.findings()).toEqual([]);
    home.spend([2, 20], person(guest, "Guest"));
    expect(await home.findings()).toEqual(['The user "Guest" cost $2.00, 10× the $0.20 before.']);
  });

  it("calls no cost a rise in a ledger's first week", async () => {
    const { spend, findings } = open();
    spend([0, 500], job("News"));
    expect(await findings()).toEqual([]);
  });

  it.each([
    [[0, 5], [20, 15], ["fetch failed 5 of 20 calls, against 0 of 20 before."]],
    [[0, 4], [20, 0], []],
    [[0, 9], [20, 200], []],
    [[8, 10], [12, 10], []],
  ])("a tool with failures %j and successes %j", async (failed, ok, expected) => {
    const { tools, findings } = open();
    tools("fetch", failed, "failed");
    tools("fetch", ok);
    expect(await findings()).toEqual(expected);
  });

  it.each([
    [[0, 10], ["small had 10 errors, against none before."]],
    [[1, 9], []],
    [[20, 59], []],
  ])("provider errors going %j", async (counts, expected) => {
    const { fill, findings } = open();
    fill("error-ledger", counts, { model: "small" });
    expect(await findings()).toEqual(expected);
  });

  it.each([
    [20, 1, 2.5, ["Replies took 2.50s to begin, against 1.00s before."]],
    [19, 1, 2.5, []],
    [20, 0.2, 0.9, []],
  ])("%i replies that began after %ds and then %ds", async (rows, before, now, expected) => {
    const { fill, findings } = open();
    fill("stream-speed", [rows, 0], { ttft_s: before });
    fill("stream-speed", [0, rows], { ttft_s: now });
    expect(await findings()).toEqual(expected);
  });
});

describe("query_ledger", () => {
  it("gives the agent what its caller may see", async () => {
    const { host } = busyHome();
    const asked = { ledger: "usage-ledger", query: "7d users" };
    expect(await host.tool("query_ledger", asked)).toMatch(/^total .*\$10\.20/m);
    const theirs = await host.tool("query_ledger", asked, { origin: guest });
    expect(theirs).toMatch(/^total .*\$0\.60/m);
    expect(theirs).not.toContain("Owner");
    expect(await host.tool("query_ledger", {})).toContain("tool-ledger: Tool calls.");
  });
});
