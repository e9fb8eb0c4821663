import { declaration } from "@hermes/host-openclaw";
import { describe, it } from "vitest";
import { describeAgent } from "./support/agent-suite.ts";
import { startOpenClaw } from "./support/openclaw.ts";

describe("real OpenClaw", () => {
  if (process.env.HERMES_TEST_OPENCLAW === "1") {
    describeAgent({ host: "openclaw", create: "createPlugin", declaration, start: startOpenClaw });
  } else {
    it("runs the plugins", ({ skip }) =>
      skip("NOT RUN: OpenClaw is large; set HERMES_TEST_OPENCLAW=1 to install and run it"));
  }
});
