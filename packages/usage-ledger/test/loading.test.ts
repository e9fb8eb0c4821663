import { expect, it, vi } from "vitest";
import { call, spend, start } from "./support.ts";

const library = vi.hoisted(() => ({ loads: 0 }));
vi.mock("@pydantic/genai-prices", (original) => {
  library.loads++;
  return original();
});

it("loads the prices for a report, not for recording", async () => {
  const host = start();
  await host.emit("post_api_request", call());
  await host.command("/spend help");
  expect(library.loads).toBe(0);
  expect((await spend(host)).total.cost).toBe(0.0035);
  expect(library.loads).toBe(1);
});
