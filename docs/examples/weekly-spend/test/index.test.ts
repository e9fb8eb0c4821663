import { createFakeHost } from "@hermes/plugin-sdk/testing";
import usageLedger from "@hermes/usage-ledger";
import { expect, it, onTestFinished } from "vitest";
import plugin from "../src/index.ts";

it("sends the owner one table on Monday", async () => {
  const host = createFakeHost({ plugins: [usageLedger, plugin], owners: [7] });
  onTestFinished(() => host.close());

  await host.emit("post_api_request", { model: "tiny", usage: { input_tokens: 10 } });
  await host.advance(6 * 86_400);
  expect(host.sent).toMatchObject([{ to: { chat_id: "7" }, text: expect.stringMatching(/tiny/) }]);
  expect(host.problems).toEqual([]);
});
