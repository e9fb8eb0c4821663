import { describe, expect, it } from "vitest";
import { Bench, BOT, jsonReply } from "./support/bench.ts";

const ASK = `@${BOT} please look`;
const listings = (bench: Bench) =>
  bench.github.calls.filter(({ url }) => url.pathname.endsWith("/notifications"));

describe("the owner", () => {
  it("hears of a long outage, until it is over", async () => {
    const bench = await Bench.started();
    bench.github.intercept = () => jsonReply(500, {});
    await bench.steps(10);
    expect([...bench.problems.keys()]).toEqual([]);
    await bench.steps(10);
    expect([...bench.problems.keys()]).toEqual(["outage"]);
    bench.github.intercept = undefined;
    await bench.step();
    expect([...bench.problems.keys()]).toEqual([]);
  });

  it("hears of a request that got no reply, even with no chat chosen", async () => {
    const bench = await Bench.started();
    bench.destination = undefined;
    bench.github.post("issue_comment", `@${BOT} please look`);
    await bench.steps(45);
    expect(bench.problems.get("lost-requests")).toContain("got no reply: 1");
  });
});

describe("polling", () => {
  it("costs one 304 when nothing is new, and obeys X-Poll-Interval", async () => {
    const bench = await Bench.started();
    bench.github.post("issue", "Hello");
    await bench.steps(2);
    bench.github.pollInterval = 180;
    bench.github.calls.length = 0;
    await bench.steps(6);
    expect(bench.github.calls.map(({ status }) => status)).toEqual([304, 304]);
    const post = bench.github.post("issue", ASK);
    await bench.step();
    expect(bench.started).toEqual([post.url]);
  });

  it("finds a comment written in the same second as a poll", async () => {
    const bench = await Bench.started();
    bench.time += 60;
    const thread = bench.github.open("Issue");
    await bench.step(0);
    const post = bench.github.write(thread, "issue_comment", ASK);
    await bench.step();
    expect(bench.started).toEqual([post.url]);
  });

  it("finds a comment whose notification comes an hour late", async () => {
    const bench = await Bench.started();
    const post = bench.github.post("issue_comment", ASK);
    post.thread.notifiedAt = undefined;
    await bench.steps(4, 900);
    post.thread.notifiedAt = bench.time;
    await bench.step();
    expect(bench.started).toEqual([post.url]);
  });

  it.each([-7200, 7200])("goes by GitHub's clock when ours is %d s off", async (skew) => {
    const bench = new Bench();
    bench.github.now = () => bench.time + skew;
    bench.github.post("issue", ASK);
    await bench.steps(2);
    const post = bench.github.post("issue", ASK);
    await bench.step();
    expect(bench.started).toEqual([post.url]);
  });

  it("lets one broken thread wait alone, and takes it when it mends", async () => {
    const bench = await Bench.started();
    const [broken, garbled, moved, good] = [1, 2, 3, 4].map(() => bench.github.post("issue", ASK));
    bench.github.intercept = ({ url }) => {
      if (url.pathname.endsWith("issues/1")) return jsonReply(404, { message: "Not Found" });
      if (url.pathname.endsWith("issues/2")) return new Response("<html>");
      const isOld = url.pathname.endsWith("issues/3") && !url.search;
      return isOld ? jsonReply(301, {}, { location: `${url.pathname}?moved` }) : undefined;
    };
    await bench.step();
    expect(bench.started).toEqual([moved?.url, good?.url]);
    expect((await bench.status()).failing_threads.map(({ thread }) => thread).sort()).toEqual([
      "acme/app#1",
      "acme/app#2",
    ]);
    bench.github.intercept = undefined;
    bench.restart();
    await bench.step(2 * 86_400);
    expect(bench.started.slice(2).sort()).toEqual([broken?.url, garbled?.url]);
    expect((await bench.status()).failing_threads).toEqual([]);
  });

  it.each([null, "http://127.0.0.1:1/api/v3/repos/acme/app/discussions/99"])(
    "finds a Discussion by its title when its URL is %s",
    async (subjectUrl) => {
      const bench = await Bench.started();
      const threads = [1, 2].map(() =>
        bench.github.open("Discussion", { title: "Same", body: ASK }),
      );
      for (const thread of threads) thread.subjectUrl = subjectUrl;
      expect(await bench.step()).toEqual([]);
      expect(bench.runs.map(({ payload }) => payload.discussion_number)).toEqual(["1", "2"]);
    },
  );

  it("reads a Discussion of 120 comments and 160 replies in five queries", async () => {
    const bench = await Bench.started();
    const { github } = bench;
    const thread = github.open("Discussion");
    const parent = github.write(thread, "discussion_comment", "First");
    for (let count = 1; count < 160; count++)
      github.write(thread, "discussion_reply", "+1", { parent });
    for (let count = 2; count < 120; count++) github.write(thread, "discussion_comment", "+1");
    const wanted = [
      github.write(thread, "discussion_reply", ASK, { parent }),
      github.write(thread, "discussion_comment", ASK),
    ];
    await bench.step();
    expect(bench.started).toEqual(wanted.map(({ url }) => url));
    expect(github.calls.filter(({ body }) => /query (Discussion|Replies)/.test(body)).length).toBe(
      5,
    );
  });

  it("goes on with a long thread in the next poll, across a restart", async () => {
    const bench = await Bench.started();
    const thread = bench.github.open("Issue");
    for (let count = 0; count < 1500; count++) bench.github.write(thread, "issue_comment", "+1");
    const post = bench.github.write(thread, "issue_comment", ASK);
    await bench.step();
    expect(bench.runs).toEqual([]);
    bench.restart();
    bench.github.calls.length = 0;
    await bench.step();
    expect(bench.started).toEqual([post.url]);
    expect(
      bench.github.calls.find(({ url }) => url.pathname.endsWith("comments"))?.url.search,
    ).toContain("page=11");
  });

  it("goes on with a long inbox, and holds the cursor until its end", async () => {
    const bench = await Bench.started({ allowed_repos: ["acme/app"] });
    const { cursor } = await bench.status();
    const post = bench.github.post("issue", ASK);
    bench.time += 1;
    for (let count = 0; count < 520; count++) bench.github.open("Issue", { repo: "other/noise" });
    await bench.step();
    expect(await bench.status()).toMatchObject({ cursor, seen: 0 });
    await bench.step();
    expect(bench.started).toEqual([post.url]);
  });
});

describe("limits", () => {
  it("tries a 5xx answer again within the poll", async () => {
    const bench = await Bench.started();
    bench.setup.retriesAtOnce = true;
    bench.restart();
    const replies = [jsonReply(502, {})];
    bench.github.intercept = ({ url }) => (url.search ? replies.pop() : undefined);
    expect(await bench.step()).toEqual([]);
    expect(listings(bench).map(({ status }) => status)).toEqual([200, 502, 304]);
  });

  const limited = (
    status: number,
    headers: Record<string, string>,
    message = "API rate limit exceeded",
  ) => jsonReply(status, { message }, headers);

  it.each([
    [
      "Retry-After",
      (now: number) => limited(429, { "retry-after": "300", "x-ratelimit-reset": `${now + 3000}` }),
      300,
    ],
    [
      "the reset",
      (now: number) =>
        limited(403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${now + 599}` }),
      600,
    ],
  ])("waits for %s, also across a restart", async (_, reply, seconds) => {
    const bench = await Bench.started();
    bench.github.intercept = () => reply(bench.time);
    expect(await bench.step()).toEqual([expect.stringContaining("rate limit holds until")]);
    bench.github.intercept = undefined;
    const post = bench.github.post("issue", ASK);
    bench.restart();
    bench.github.calls.length = 0;
    await bench.step(seconds - 60);
    expect(bench.github.calls).toEqual([]);
    await bench.step();
    expect(bench.started).toEqual([post.url]);
  });

  it("waits longer each time when no wait is named", async () => {
    const bench = await Bench.started();
    const minutes: number[] = [];
    const from = bench.time;
    bench.github.intercept = () => {
      minutes.push((bench.time - from) / 60);
      return limited(
        403,
        { "x-ratelimit-remaining": "40" },
        "You have exceeded a secondary rate limit",
      );
    };
    await bench.steps(9);
    expect(minutes).toEqual([1, 2, 4, 8]);
  });

  it("does not sleep on a 403 that is no limit", async () => {
    const bench = await Bench.started();
    const headers = { "x-ratelimit-remaining": "40", "x-ratelimit-reset": `${bench.time + 3000}` };
    bench.github.intercept = () => limited(403, headers, "Resource protected by SAML enforcement");
    await bench.steps(3);
    expect(listings(bench)).toHaveLength(4);
    expect((await bench.status()).last_error?.message).toContain("SAML");
  });

  it.each([
    [{ type: "RATE_LIMITED", message: "API rate limit exceeded" }, "GraphQL rate limit"],
    [{ message: "Something went wrong while executing your query" }, "Something went wrong"],
  ])(
    "treats the GraphQL error %j under HTTP 200 as a failure of Discussions alone",
    async (error, said) => {
      const bench = await Bench.started();
      const [discussion, issue] = [
        bench.github.post("discussion", ASK),
        bench.github.post("issue", ASK),
      ];
      const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${bench.time + 200}` };
      bench.github.intercept = ({ method }) =>
        method === "POST" ? jsonReply(200, { data: null, errors: [error] }, headers) : undefined;
      expect(await bench.step()).toEqual([expect.stringContaining(said)]);
      expect(bench.started).toEqual([issue.url]);
      bench.github.intercept = undefined;
      await bench.steps(3);
      expect(bench.started).toEqual([issue.url, discussion.url]);
    },
  );
});
