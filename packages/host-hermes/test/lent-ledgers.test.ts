import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { it } from "./support/fixture.ts";

const STOP_LEDGER = fileURLToPath(new URL("../../stop-ledger/dist/index.js", import.meta.url));

it("lends a ledger that nothing has loaded yet, and names a plugin that cannot load", async ({
  hermes,
}) => {
  await hermes.addModule(STOP_LEDGER);
  await hermes.add("broken", `commands: { broken: { description: "", run: () => "" } }`);
  writeFileSync(join(hermes.home, "broken.mjs"), `throw new Error("no luck");`);
  await hermes.add(
    "reader",
    `needs: ["ledgers"], commands: { read: { description: "",
      run: async (name, ctx) => (await ctx.ledgers.ask(name)).text } }`,
  );
  hermes.start();
  expect(await hermes.command("read", "stop-ledger")).toContain("none recorded");
  await hermes.fire("agent_loop_stopped", { platform: "matrix", reason: "stop" });
  expect(await hermes.command("read", "stop-ledger")).toMatch(/^matrix +1 /m);
  expect(await hermes.command("read", "broken")).toMatch(/broken: Left out: .*no luck/);
});
