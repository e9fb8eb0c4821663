import { createRequire } from "node:module";
import { definePlugin, type Origin } from "@hermes/plugin-sdk";
import type { Dispatcher } from "@hermes/plugin-sdk/host";
import { queryLedgerTool } from "@hermes/plugin-sdk/ledger";
import { type CallToolResult, Server, type Tool } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { reserveStdout } from "./stdout.ts";

export interface McpOptions {
  /** Ends the serving. It also ends when the client closes stdin. */
  signal?: AbortSignal;
}

const { version } = createRequire(import.meta.url)("../package.json") as { version: string };

/** Whoever starts the server has the home's files anyway, as a terminal does. */
const origin: Origin = { platform: "cli" };

const ledgerReader = definePlugin({
  name: "mcp-ledgers",
  description: "Answers queries over the installed ledgers",
  needs: ["ledgers"],
  tools: { query_ledger: queryLedgerTool },
});

async function listTools(dispatcher: Dispatcher): Promise<Tool[]> {
  return (await dispatcher.toolsFor(origin)).map(({ name, description, parameters }) => ({
    name,
    description,
    inputSchema: parameters as Tool["inputSchema"],
    ...(description === queryLedgerTool.description && { annotations: { readOnlyHint: true } }),
  }));
}

async function callTool(
  dispatcher: Dispatcher,
  name: string,
  args: Record<string, unknown>,
  signal: AbortSignal,
): Promise<CallToolResult> {
  const { status, text } = await dispatcher.tool(name, args, { origin, signal });
  const ended = { tool_name: name, args, result: text, status };
  const changed = await dispatcher.decide("transform_tool_result", ended, { origin });
  return { content: [{ type: "text", text: changed ?? text }], isError: status === "error" };
}

function createServer(dispatcher: Dispatcher): Server {
  const server = new Server({ name: "hermes-plugins", version }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", async () => ({ tools: await listTools(dispatcher) }));
  server.setRequestHandler("tools/call", ({ params }, { mcpReq }) =>
    callTool(dispatcher, params.name, params.arguments ?? {}, mcpReq.signal),
  );
  return server;
}

/** Serves the loaded plugins' tools and `query_ledger` over stdio, until the client leaves. */
export async function serveMcp(dispatcher: Dispatcher, { signal }: McpOptions = {}): Promise<void> {
  if (signal?.aborted) return;
  const transport = new StdioServerTransport(process.stdin, reserveStdout());
  if (!dispatcher.plugins.some(({ tools }) => tools?.query_ledger)) dispatcher.load(ledgerReader);
  const serving = serveStdio(() => createServer(dispatcher), {
    transport,
    onerror: ({ message }) => process.stderr.write(`MCP: ${message}\n`),
  });
  await new Promise<void>((resolve) => {
    const { onclose } = transport;
    transport.onclose = () => {
      onclose?.();
      resolve();
    };
    signal?.addEventListener("abort", () => resolve());
  });
  await serving.close();
}
