import { it as test } from "vitest";
import { FakeHermes } from "./index.ts";

export const PATIENT = { timeout: 40_000 };
export const PID = `commands: { pid: { description: "", run: () => String(process.pid) } }`;

export const it = test.extend<{ hermes: FakeHermes }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  async hermes({}, use) {
    const hermes = new FakeHermes();
    await use(hermes);
    await hermes.close();
  },
});
