import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, it, onTestFinished, vi } from "vitest";
import { quickFolder, removeFolder } from "../../../tests/mocks/files.ts";
import { terminalModel } from "../src/terminal-model.ts";

/** A home whose files name an endpoint that answers with the path, model and key that it got. */
async function ask(config: string, env = "") {
  const server = createServer(async (request, response) => {
    const { model } = Object(await json(request));
    const content = [request.url, model, request.headers.authorization].join(" ");
    response.statusCode = model === "gone" ? 404 : 200;
    response.end(JSON.stringify({ choices: [{ message: { content } }] }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const home = quickFolder("terminal-model-");
  for (const name of ["MODEL_URL", "MODEL_NAME", "MODEL_KEY"]) vi.stubEnv(name, undefined);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    server.close();
    await removeFolder(home);
  });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  writeFileSync(join(home, "config.yaml"), config.replace("<url>", url));
  writeFileSync(join(home, ".env"), env.replace("<url>", url));
  const request = { instructions: "", input: "", timeoutSeconds: 30 };
  return terminalModel(home)?.(request, { plugin: "probe", origin: {}, scope: undefined });
}

const OWN = `model:\n  provider: custom\n  default: own\n  base_url: <url>/v1/\n  api_key: \${KEY}\n`;

it("calls the home's own endpoint with its key", async () => {
  expect(await ask(OWN, "KEY=secret")).toBe("/v1/chat/completions own Bearer secret");
});

it("prefers MODEL_URL, which never gets the home's key", async () => {
  const env = "KEY=secret\nMODEL_URL=<url>/ci\nMODEL_NAME=small";
  expect(await ask(OWN, env)).toBe("/ci/chat/completions small ");
});

it.each([
  [OWN.replace("custom", "anthropic"), /"hermes probe …".*MODEL_URL/],
  [OWN.replace("own", "gone"), /status 404; check MODEL_URL/],
])("says what to do when it gets no answer", async (config, message) => {
  await expect(ask(config)).rejects.toThrow(message);
});
