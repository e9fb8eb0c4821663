import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Origin } from "@hermes/plugin-sdk";
import { field } from "@hermes/plugin-sdk/ledger";
import { createFakeHost, type FakeHostOptions } from "@hermes/plugin-sdk/testing";
import { onTestFinished } from "vitest";
import errorLedger from "../../error-ledger/src/index.ts";
import reactionLedger from "../../reaction-ledger/src/index.ts";
import stopLedger from "../../stop-ledger/src/index.ts";
import streamSpeed from "../../stream-speed/src/index.ts";
import toolLedger from "../../tool-ledger/src/index.ts";
import usageLedger from "../../usage-ledger/src/index.ts";
import overview from "../src/index.ts";

export const DAY = 86_400;
export const owner: Origin = { platform: "telegram", user_id: "1", chat_id: "1" };
export const guest: Origin = { platform: "telegram", user_id: "2", chat_id: "2" };

const LEDGERS = [usageLedger, errorLedger, streamSpeed, stopLedger, toolLedger, reactionLedger];

/** A host on Thursday 15 January 2026, whose ledgers are filled by writing their files. */
export function open(options: Partial<FakeHostOptions> = {}) {
  const plugins = [overview, ...(options.plugins ?? LEDGERS)];
  const host = createFakeHost({ owners: ["1"], origin: owner, ...options, plugins });
  onTestFinished(() => host.close());

  /** Adds `counts` like rows to the week before last and to the last week. */
  function fill(name: string, counts: [before: number, now: number], row: object = {}) {
    const { file } = plugins.find((each) => each.name === name).ledger;
    const lines = counts.flatMap((count, week) =>
      Array.from({ length: count }, (_, index) => {
        const ts = host.now - (13.9 - 7 * week) * DAY + index;
        return `${JSON.stringify({ ts, ...row })}\n`;
      }),
    );
    mkdirSync(host.dataDir(name), { recursive: true });
    appendFileSync(join(host.dataDir(name), file), lines.join(""));
  }

  return {
    host,
    fill,
    /** Calls of ten cents each. */
    spend(counts: [number, number], whose: object = {}) {
      const call = {
        model: "gpt-5-mini",
        task: "main",
        turn: "t",
        has_usage: true,
        reported_usd: 0.1,
      };
      fill("usage-ledger", counts, { ...call, ...whose });
    },
    tools: (name: string, counts: [number, number], status = "ok") =>
      fill("tool-ledger", counts, { kind: "tool", name, status, duration_s: 0.4 }),
    findings: async (line = "/overview") => (await host.command(line)).match(/(?<=^• ).*/gm) ?? [],
  };
}

export const job = (name: string) => ({ job: field.hash().write(name), job_name: name });
export const person = (origin: Origin, name: string) => ({
  user: field.user().write(origin),
  user_name: name,
});

export function busyHome(options?: Partial<FakeHostOptions>) {
  const home = open(options);
  const { fill, spend, tools } = home;
  spend([12, 41], job("Morning news"));
  spend([50, 55], person(owner, "Owner"));
  spend([8, 6], person(guest, "Guest"));
  tools("web_extract", [40, 22]);
  tools("web_extract", [1, 14], "failed");
  tools("terminal", [90, 104]);
  fill("error-ledger", [5, 4], { model: "gpt-5-mini" });
  fill("stream-speed", [58, 0], { model: "gpt-5-mini", ttft_s: 1 });
  fill("stream-speed", [0, 61], { model: "gpt-5-mini", ttft_s: 0.9 });
  fill("stop-ledger", [3, 0]);
  for (const [message, counts] of [
    [0, 1],
    [0, 1],
    [1, 0],
  ].entries()) {
    const emojis = [message === 0 ? "👎🏽" : "👍"];
    fill("reaction-ledger", counts, { chat: "c", message: `${message}`, emojis });
  }
  return home;
}
