import { declaration } from "@hermes/host-pi";
import { describe } from "vitest";
import { describeAgent } from "./support/agent-suite.ts";
import { startPi } from "./support/pi.ts";

describe("real Pi", () =>
  describeAgent({ host: "pi", create: "createExtension", declaration, start: startPi }));
