import { join } from "node:path";
import { expect, it } from "vitest";
import { succeeded } from "../hosts/support/process.ts";
import { useFolders } from "./support.ts";

const folder = useFolders();

it("replays Hermes' words for an interruption as a stopped stream, and a 503 as a failed one", async () => {
  const errors = ["Agent interrupted during streaming API call", "Error code: 503"];
  const calls = errors.flatMap((error, index) => {
    const stream = { session_id: "s", turn_id: `t${index}`, iteration: 1 };
    return [
      { at: 1000 + 10 * index, hook: "on_stream_start", kwargs: stream },
      { at: 1001 + 10 * index, hook: "on_stream_end", kwargs: { ...stream, error } },
    ];
  });
  const home = folder({ "calls.json": JSON.stringify(calls) });
  const args = ["replay", join(home.path, "calls.json"), "--plugin", "stream-speed"];
  succeeded(await home.cli(args), "replay");
  expect(home.rows("plugin-data/stream-speed/streams.jsonl")).toMatchObject([
    { failed: false, stopped: true },
    { failed: true },
  ]);
});
