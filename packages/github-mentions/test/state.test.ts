import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { damaged } from "../../../tests/mocks/damage.ts";
import { iso } from "../../../tests/mocks/github-world.ts";
import { explain } from "../src/commands/explain.ts";
import { takeFlock, takeLocks } from "../src/store/locks.ts";
import { pythonKey, workIdFor } from "../src/store/python-state.ts";
import { dryRun, runWatcher } from "../src/watcher/watcher.ts";
import { accounts, Bench, BOT, scratchFolder } from "./support/bench.ts";

const ASK = `@${BOT} please look`;
const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");

function writePythonState(bench: Bench, fields: object): string {
  const state = { identity: { bot: BOT, profile: "default" }, cursor: iso(bench.time), seen: {} };
  const text = JSON.stringify({ ...state, ...fields });
  writeFileSync(bench.setup.pythonStateFile, text);
  return text;
}

describe("the Python plugin's state", () => {
  it("has the keys and ids that we compute", () => {
    const key = pythonKey("https://github.com/o/r/issues/1#issuecomment-2", "@bot hi");
    expect([key.slice(0, 12), workIdFor(key).slice(0, 12)]).toEqual([
      "999251e3af08",
      "48cde653fb5f",
    ]);
  });

  it("carries over without replaying or losing a request, and is left as it is", async () => {
    const bench = new Bench();
    const [done, edited, pending, active, unseen] = [1, 2, 3, 4, 5].map(() => {
      const post = bench.github.post("issue_comment", ASK);
      return { post, url: post.url, key: sha256(`${post.url}\n${ASK}`) };
    });
    if (!done || !edited || !pending || !active || !unseen) throw new Error("unreachable");
    const stamp = { "github-mention-work": iso(bench.time) };
    const payload = {
      author: "Alice",
      repo: "acme/app",
      url: pending.url,
      issue_number: "3",
      notice: "Hi",
    };
    const text = writePythonState(bench, {
      seen: { [done.key]: stamp, [edited.key]: stamp, [active.key]: stamp, [unseen.key]: {} },
      pending: { [pending.key]: { ...payload, _work_route: "github-mention-work-discord" } },
      active: {
        [active.key]: {
          repo: "acme/app",
          url: active.url,
          work_id: sha256("x"),
          started: iso(bench.time),
        },
      },
    });
    expect(await bench.status()).toMatchObject({
      initialized: true,
      seen: 4,
      pending: 1,
      active: 1,
    });
    bench.github.edit(edited.post, `${ASK} (typo)`);
    await bench.step();
    bench.restart();
    await bench.step();
    expect(bench.started).toEqual([pending.url, unseen.url]);
    expect(bench.runs[0]).toEqual({
      id: sha256(`${pending.key}github-mention-work`),
      route: "github-mention-work-discord",
      payload: expect.objectContaining(payload),
    });
    expect(await explain(bench.setup, edited.url)).toContain("the Python plugin took it");
    expect(readFileSync(bench.setup.pythonStateFile, "utf8")).toBe(text);
  });

  function pendingIn(bench: Bench, url: string, body = ASK) {
    const entry = { author: "alice", repo: "acme/app", url, body, issue_number: "1" };
    return { [pythonKey(url, body)]: { ...entry, changed_at: iso(bench.time) } };
  }

  it("does not take the reply to a finished request for a queued one's", async () => {
    const bench = new Bench();
    const done = bench.github.post("issue_comment", ASK);
    bench.time += 600;
    const { url } = bench.github.write(done.thread, "issue_comment", ASK);
    const seen = { [pythonKey(done.url, ASK)]: { "github-mention-work": iso(done.createdAt) } };
    writePythonState(bench, { seen, pending: pendingIn(bench, url) });
    bench.github.write(done.thread, "issue_comment", "The first is done", { author: accounts.bot });
    await bench.step();
    expect(bench.started).toEqual([url]);
  });

  it("does not repeat a queued request that alone can have caused a reply", async () => {
    const bench = new Bench();
    const { url, thread } = bench.github.post("issue_comment", ASK);
    writePythonState(bench, { pending: pendingIn(bench, url) });
    bench.github.write(thread, "issue_comment", "Done", { author: accounts.bot });
    await bench.step();
    expect([bench.runs, (await bench.status()).counts.answered]).toEqual([[], 1]);
  });

  it("has a queued request fenced and fitted to our prompt, even if its thread is unreadable", async () => {
    const bench = new Bench();
    const url = "https://github.example/acme/app/issues/1#issuecomment-2";
    writePythonState(bench, { pending: pendingIn(bench, url, `${ASK} @file:notes.txt`) });
    await bench.step();
    expect(bench.runs.map(({ payload }) => payload)).toMatchObject([
      {
        body: expect.stringMatching(/^<<<UNTRUSTED .+\n.+ @\u200bfile:notes.txt\n<<<END /),
        thread_title: expect.stringMatching(/^<<<UNTRUSTED /),
        reply_marker: expect.stringMatching(/^<!-- hermes-request:/),
        api_url: bench.github.apiUrl,
        context: "",
      },
    ]);
  });

  it("is imported or refused by name, and left alone, however it is damaged", async () => {
    const job = { repo: "acme/app", url: "https://github.com/acme/app/issues/1", topic: "A" };
    const first = new Bench();
    const clean = writePythonState(first, {
      pending: {
        [sha256("a")]: { ...job, author: "Alice", notice: "Hi", changed_at: iso(first.time) },
      },
      active: { [sha256("b")]: { ...job, work_id: sha256("b"), started: iso(first.time) } },
    });
    for (const text of fc.sample(damaged(clean), { seed: 1, numRuns: 40 })) {
      const bench = new Bench();
      const file = bench.setup.pythonStateFile;
      writeFileSync(file, text);
      const outcome = await bench.status().catch((error) => error);
      if (outcome instanceof Error) expect(outcome.message, text).toContain(file);
      else expect(outcome.pending, text).toBe(Object.keys(JSON.parse(text).pending ?? {}).length);
      expect(readFileSync(file, "utf8")).toBe(text);
    }
  });

  it("is read again if the Python watcher has run in between", async () => {
    const bench = await Bench.started();
    const post = bench.github.post("issue", ASK);
    const seen = { [pythonKey(post.url, ASK)]: { "github-mention-work": iso(bench.time) } };
    writePythonState(bench, { seen });
    bench.restart();
    await bench.step();
    expect(bench.runs).toEqual([]);
  });

  it.each([
    [{ seen: [] }, "is damaged (seen:"],
    [{ identity: { bot: "other", profile: "default" } }, "belongs to bot other"],
  ])("stops the worker and is kept if it holds %j", async (fields, message) => {
    const bench = new Bench();
    const text = writePythonState(bench, fields);
    await expect(runWatcher(bench.setup, { once: true })).rejects.toThrow(message);
    expect(readFileSync(bench.setup.pythonStateFile, "utf8")).toBe(text);
    expect(bench.github.calls).toEqual([]);
  });
});

describe("our state", () => {
  it("stops the worker and is kept if it is damaged or another bot's", async () => {
    const bench = await Bench.started();
    const file = join(bench.setup.stateFolder, "watch.json");
    expect(statSync(file).mode & 0o777).toBe(0o600);
    bench.restart({ profile: "work" });
    await expect(runWatcher(bench.setup, { once: true })).rejects.toThrow(
      "belongs to profile default",
    );
    writeFileSync(file, "{cut");
    await expect(runWatcher(bench.setup, { once: true })).rejects.toThrow(`${file} is damaged`);
    expect(readFileSync(file, "utf8")).toBe("{cut");
  });

  it("keeps and reports one damaged request, which does not run again", async () => {
    const bench = await Bench.started();
    const { thread } = bench.github.post("issue", ASK);
    await bench.step();
    const folder = join(bench.setup.stateFolder, "requests");
    const file = join(folder, readdirSync(folder)[0] ?? "");
    writeFileSync(file, "");
    bench.restart();
    bench.github.write(thread, "issue_comment", ASK);
    await bench.step();
    expect(new Set(bench.started).size).toBe(2);
    expect(bench.runs).toHaveLength(2);
    expect((await bench.status()).damaged).toEqual([expect.stringContaining(file)]);
  });

  it("is untouched by a dry run, which needs no lock and posts nothing", async () => {
    const bench = await Bench.started();
    const post = bench.github.post("issue", ASK);
    onTestFinished((await takeLocks(bench.setup)).release);
    const before = bench.stored();
    const lines: string[] = [];
    expect(await dryRun(bench.setup, (line) => lines.push(line))).toBe(true);
    expect(lines[0]).toBe(`would start ${post.url} from @alice`);
    expect([bench.stored(), bench.posts, bench.notices, post.reactions]).toEqual([
      before,
      [],
      [],
      [],
    ]);
  });
});

describe("one worker at a time", () => {
  const python = execFileSync("python3", ["-c", "import sys; print(sys.executable)"])
    .toString()
    .trim();
  const FLOCK =
    "import fcntl, sys; f = open(sys.argv[1], 'a'); fcntl.flock(f, fcntl.LOCK_EX | fcntl.LOCK_NB)";

  async function pythonHolds(file: string) {
    const child = spawn(python, ["-c", `${FLOCK}; print(flush=True); sys.stdin.read()`, file]);
    onTestFinished(() => void child.kill());
    await once(child.stdout, "data");
    return async () => {
      child.stdin.end();
      await once(child, "exit");
    };
  }

  const pythonTakes = (file: string) =>
    execFileSync(python, ["-c", FLOCK, file], { stdio: "pipe" });

  it("refuses a second by name, whether it shares the state or only the bot", async () => {
    const { setup, home } = new Bench();
    const locks = await takeLocks(setup);
    const refusal = `another github-mentions worker for @${BOT} is running as process ${process.pid}`;
    await expect(runWatcher(setup, { once: true })).rejects.toThrow(refusal);
    const other = {
      ...setup,
      stateFolder: join(home, "other"),
      pythonStateFile: join(home, "o.json"),
    };
    await expect(runWatcher(other, { once: true })).rejects.toThrow(refusal);
    locks.release();
    expect(await runWatcher(other, { once: true })).toBe(true);
  });

  it("shares Python's flock", async () => {
    const file = join(scratchFolder(), "state.json.lock");
    const stop = await pythonHolds(file);
    await expect(takeFlock(file)).rejects.toThrow(
      "the Python watcher hermes-github-mentions is running",
    );
    await stop();
    const release = await takeFlock(file);
    expect(() => pythonTakes(file)).toThrow("BlockingIOError");
    release?.();
    expect(() => pythonTakes(file)).not.toThrow();
  });

  it("runs without python3, and says so if the Python watcher was in use", async () => {
    const { setup, problems } = new Bench();
    vi.stubEnv("PATH", scratchFolder());
    onTestFinished(() => void vi.unstubAllEnvs());
    (await takeLocks(setup)).release();
    expect(problems.size).toBe(0);
    writeFileSync(setup.pythonStateFile, "{}");
    (await takeLocks(setup)).release();
    expect(problems.get("python-lock")).toContain("python3 did not run");
  });
});
