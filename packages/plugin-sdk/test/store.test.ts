import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { definePlugin } from "@hermes/plugin-sdk";
import { Dispatcher } from "@hermes/plugin-sdk/host";
import { fileStore } from "@hermes/plugin-sdk/storage";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import * as z from "zod";
import { FileRows } from "../src/storage/rows/file-rows.ts";
import { plugin as ledger } from "./ledger/support.ts";
import { storeContract } from "./store-contract.ts";

function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), "store-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

describe("the file store", () => {
  storeContract(async () => {
    const home = scratch();
    return () => fileStore(home);
  });
});

it("keeps state, outbox, notices and rows in the host's store, and nothing in its home", async () => {
  const [home, elsewhere] = [scratch(), scratch()];
  const dispatcher = new Dispatcher({ name: "test", home, store: fileStore(elsewhere), log() {} });
  dispatcher.load(ledger);
  dispatcher.load(
    definePlugin({
      name: "keeper",
      description: "Stores things",
      needs: ["send"],
      state: { version: 1, schema: z.object({ n: z.number() }), initial: () => ({ n: 0 }) },
      async start(ctx) {
        await ctx.state.update((state) => state.n++);
        await ctx.outbox.add({ to: { platform: "telegram" }, text: "hello" });
        ctx.notice("trouble", "something is wrong");
      },
    }),
  );
  dispatcher.emit("api_request_error", {});
  await dispatcher.idle();
  await dispatcher.close();
  const names = (plugin: string) => readdirSync(join(elsewhere, "plugin-data", plugin));
  expect(names("keeper")).toEqual(["notices.json", "outbox.json", "plugin-state.json"]);
  expect(names(ledger.name)).toEqual(["calls.jsonl"]);
  expect(readdirSync(home)).toEqual([]);
});

it("writes rows that come in bulk together, though each event is awaited", async () => {
  const append = vi.spyOn(FileRows.prototype, "append");
  onTestFinished(() => append.mockRestore());
  const dispatcher = new Dispatcher({ name: "test", home: scratch() });
  dispatcher.load(ledger);
  await dispatcher.inBulk(async () => {
    for (let count = 0; count < 100; count++) {
      dispatcher.emit("api_request_error", {});
      await dispatcher.idle();
    }
  });
  expect(append.mock.calls.map(([rows]) => rows.length)).toEqual([100]);
});
