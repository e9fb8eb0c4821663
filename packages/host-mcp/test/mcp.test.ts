import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { cliPath, useFolders } from "../../../tests/cli/support.ts";

const STOPS = "plugin-data/stop-ledger/stops.jsonl";
const PATIENT = { timeout: 20_000 };
const home = useFolders()({ [STOPS]: '{"ts":1000,"platform":"matrix","cause":"stop"}\n' });
const fixture = (name: string): string => join(import.meta.dirname, "fixtures", `${name}.mjs`);
const named = (...plugins: string[]): string[] => plugins.flatMap((each) => ["--plugin", each]);
const commandLine = (...plugins: string[]) => [
  cliPath,
  "mcp",
  "--home",
  home.path,
  ...named(...plugins),
];

function useServer(...plugins: string[]) {
  const client = new Client({ name: "test", version: "1.0.0" });
  const server = { client, stderr: "", errors: [] as Error[] };
  beforeAll(async () => {
    const args = commandLine(...plugins);
    const transport = new StdioClientTransport({ command: process.execPath, args, stderr: "pipe" });
    transport.stderr?.on("data", (chunk) => {
      server.stderr += chunk;
    });
    client.onerror = (error) => server.errors.push(error);
    await client.connect(transport);
  }, 60_000);
  afterAll(() => client.close());
  return server;
}

describe("hermes-plugins mcp", () => {
  const server = useServer("stop-ledger", fixture("noisy"));
  const { client } = server;
  async function call(name: string, args = {}) {
    const { content, isError } = await client.callTool({ name, arguments: args });
    return { text: content[0].text, isError };
  }

  it("lists the plugins' tools, and query_ledger as read-only", async () => {
    expect((await client.listTools()).tools).toMatchObject([
      { name: "add_up", inputSchema: { type: "object", required: ["a", "b"] } },
      { name: "wait" },
      { name: "leak" },
      { name: "query_ledger", annotations: { readOnlyHint: true } },
    ]);
  });

  it("runs a tool, and keeps what it prints off the protocol", async () => {
    expect(await call("add_up", { a: 2, b: 3 })).toEqual({ text: "5", isError: false });
    await expect
      .poll(() => server.stderr, PATIENT)
      .toMatch(/while loading.*by console\.log.*without a newline/s);
    expect(server.errors).toEqual([]);
  });

  it("gives wrong arguments and unknown tools back as errors", async () => {
    const failure = (words: string) => ({ text: expect.stringContaining(words), isError: true });
    expect(await call("add_up", { a: "2" })).toEqual(failure("Wrong arguments"));
    expect(await call("subtract")).toEqual(failure("There is no tool subtract"));
    expect(await call("query_ledger", { ledger: "nope" })).toEqual(failure("stop-ledger"));
  });

  it("lets a redactor change a result", async () => {
    expect((await call("leak")).text).toBe("the key is [redacted]");
  });

  it("aborts a tool whose call is cancelled", async () => {
    const cancel = new AbortController();
    const waiting = client.callTool({ name: "wait" }, { signal: cancel.signal });
    await expect.poll(() => server.stderr, PATIENT).toContain("waiting");
    cancel.abort();
    await expect(waiting).rejects.toThrow();
    await expect.poll(() => server.stderr, PATIENT).toContain("aborted");
  });

  it("answers from a ledger, and never clears it", async () => {
    const ledger = "stop-ledger";
    expect((await call("query_ledger", { ledger, query: "clear" })).isError).toBe(true);
    expect((await call("query_ledger", { ledger, query: "all" })).text).toMatch(/^matrix +1 /m);
    expect(home.rows(STOPS)).toHaveLength(1);
  });
});

describe("beside a plugin that has query_ledger", () => {
  const { client } = useServer(fixture("reader"));

  it("serves it once", async () => {
    expect((await client.listTools()).tools).toMatchObject([{ name: "query_ledger" }]);
  });
});

it("exits when its input ends, with nothing on stdout", () => {
  const ended = spawnSync(process.execPath, commandLine(fixture("noisy")), { input: "" });
  expect([ended.status, String(ended.stdout)]).toEqual([0, ""]);
}, 60_000);

it("lends the other plugins' ledgers to a command under run too", async () => {
  const { stdout } = await home.cli(["run", "/count", ...named(fixture("noisy"), "stop-ledger")]);
  expect(stdout).toMatch(/^matrix +1 /m);
}, 60_000);
