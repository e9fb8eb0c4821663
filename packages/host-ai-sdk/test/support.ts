import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { ModelMock } from "../../../tests/mocks/index.ts";

/** A scratch home, and a real provider package pointed at the loopback model. */
export async function startWorld() {
  const mock = await ModelMock.start();
  const home = mkdtempSync(join(tmpdir(), "host-ai-sdk-"));
  const provider = createOpenAICompatible({ name: "local", baseURL: mock.url, includeUsage: true });
  const dispose = async () => {
    await mock.close();
    rmSync(home, { recursive: true, force: true });
  };
  return { mock, home, model: provider(mock.name), dispose };
}
