import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

export interface Listener {
  port: number;
  url: string;
  close(): Promise<void>;
}

export interface Upload {
  name: string;
  bytes: Buffer;
}

/** Serves on an ephemeral loopback port. A handler that throws answers 500 and is printed. */
export async function listen(
  handle: (request: IncomingMessage, response: ServerResponse) => void | Promise<void>,
): Promise<Listener> {
  const server = createServer(async (request, response) => {
    try {
      await handle(request, response);
    } catch (error) {
      if (response.destroyed) return;
      console.error(`The mock failed on ${request.method} ${request.url}:`, error);
      if (response.headersSent) response.destroy();
      else sendJson(response, 500, { error: { message: String(error) } });
    }
  });
  // Closing idle connections would race with clients that reuse them.
  server.keepAliveTimeout = 0;
  await new Promise<void>((done) => server.listen(0, "127.0.0.1", done));
  const { port } = server.address() as AddressInfo;
  const close = () =>
    new Promise<void>((done) => {
      server.close(() => done());
      server.closeAllConnections();
    });
  return { port, url: `http://127.0.0.1:${port}`, close };
}

export const urlOf = (request: IncomingMessage): URL =>
  new URL(request.url ?? "/", "http://127.0.0.1");

/** The query string, and a JSON, form or multipart body, as one object. */
export async function readFields(request: IncomingMessage): Promise<Record<string, unknown>> {
  const fields: Record<string, unknown> = Object.fromEntries(urlOf(request).searchParams);
  const body = await buffer(request);
  if (body.length === 0) return fields;
  const type = request.headers["content-type"] ?? "";
  if (type.includes("json")) return { ...fields, ...JSON.parse(body.toString()) };
  const form = await new Response(body, { headers: { "content-type": type } }).formData();
  for (const [key, value] of form) {
    fields[key] =
      typeof value === "string"
        ? value
        : { name: value.name, bytes: Buffer.from(await value.arrayBuffer()) };
  }
  return fields;
}

export function sendJson(
  response: ServerResponse,
  status: number,
  body: unknown,
  headers: Record<string, string> = {},
): void {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify(body));
}
