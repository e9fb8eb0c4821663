import { describe } from "vitest";
import { it, PATIENT, PID } from "./support/fixture.ts";

const block = (ms: number) => `Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ${ms})`;
const watching = (body: string) =>
  `hooks: { pre_command: { reads: ["command"], handle({ command }, ctx) { ${body} } } }`;
// Like a ledger, it writes on the next turn of the event loop.
const KEEPER = `${PID}, ${watching("setImmediate(() => record(command));")}`;
const numbers = (count: number) => Array.from({ length: count }, (_, number) => String(number));
const events = (count: number) => numbers(count).map((command) => ["pre_command", { command }]);

describe.concurrent("a plugin's neighbour", () => {
  it("is not taken for hung when it is slow, and holds up no event or call", async ({
    hermes,
    expect,
  }) => {
    await hermes.add("a-slow", watching(`${block(1500)}; record("slow");`));
    await hermes.add(
      "keeper",
      `${KEEPER}, decisions: { pre_llm_call: { reads: [], deadlineMs: 5000, async decide() {
        for (let step = 0; step < 10; step++) await fs.promises.stat(".");
        return { context: "saved" };
      } } }`,
    );
    const pid = await hermes.start().command("pid");
    await hermes.do("fire_each", { calls: events(9) });
    const slow = () => hermes.records().filter((each) => each === "slow").length;
    await expect.poll(slow, PATIENT).toBeGreaterThan(0);
    expect(await hermes.fire("pre_llm_call")).toEqual([{ context: "saved" }]);
    expect(hermes.records().filter((each) => each !== "slow")).toEqual(numbers(9));
    expect(slow()).toBeLessThan(9);
    await expect.poll(slow, PATIENT).toBe(9);
    expect(await hermes.command("pid")).toBe(pid);
  });

  it.for([
    ["hangs", block(120_000)],
    ["crashes Node", "process.exit(7)"],
  ])("costs it no event, and doubles none, when it %s", async ([, fault], { hermes, expect }) => {
    const faulty = watching(`if (command === "3") ${fault};`);
    await hermes.add("a-faulty", faulty);
    await hermes.add("keeper", KEEPER);
    await hermes.start().do("fire_each", { calls: events(22) });
    await expect.poll(() => hermes.status()?.node.last_failure, PATIENT).toBeTruthy();
    await expect.poll(() => hermes.command("pid"), PATIENT).toMatch(/^\d+$/);
    await expect.poll(() => hermes.records(), PATIENT).toEqual(numbers(22));
    expect((await hermes.do("backlog")).losses).toEqual({
      "a-faulty": { dropped: 0, unconfirmed: 22 },
      keeper: { dropped: 0, unconfirmed: 0 },
    });
  });

  it("costs it no verdict that can wait for a new Node, when it hangs", async ({
    hermes,
    expect,
  }) => {
    await hermes.add("a-faulty", watching(`record("hangs"); ${block(120_000)};`));
    await hermes.add(
      "keeper",
      `decisions: { pre_llm_call: { reads: [], deadlineMs: 25000, decide() {
        record("decides");
        return { context: "saved" };
      } } }`,
    );
    await hermes.start().fire("pre_command", { command: "a" });
    await expect.poll(() => hermes.records(), PATIENT).toEqual(["hangs"]);
    expect(await hermes.fire("pre_llm_call")).toEqual([{ context: "saved" }]);
    expect(hermes.records()).toEqual(["hangs", "decides"]);
  });

  it("does not have it run a command twice, when it crashes Node", async ({ hermes, expect }) => {
    await hermes.add(
      "a-faulty",
      `start() { setInterval(() => fs.existsSync("${hermes.home}/records") && process.exit(7), 20); }`,
    );
    await hermes.add(
      "payer",
      `commands: { pay: { description: "", run: () => new Promise(() => record("pays")) } }`,
    );
    expect(await hermes.start().command("pay")).toContain("a-faulty");
    expect(hermes.records()).toEqual(["pays"]);
  });
});
