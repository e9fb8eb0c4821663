import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { findPostgres, NO_POSTGRES, ScratchPostgres } from "../../../tooling/postgres.ts";

export const hasPostgres = findPostgres() !== undefined;
if (!hasPostgres) console.warn(`SKIPPED the tests on PostgreSQL: ${NO_POSTGRES}`);

/** One server for the enclosing `describe`. */
export function usePostgres(): ScratchPostgres {
  const server = new ScratchPostgres();
  beforeAll(() => server.create());
  afterAll(() => server.remove());
  return server;
}

let schemas = 0;

/** The address of an empty store on that server. */
export function emptyStore(server: ScratchPostgres): { url: string; schema: string } {
  const schema = `test_${++schemas}`;
  return { url: `${server.url}?schema=${schema}`, schema };
}

/** A way to the server that one test can break. */
export class Link {
  /** `silent` passes nothing. `losing answers` cuts the line once the server has stored rows. */
  state: "open" | "refusing" | "silent" | "losing answers" = "open";
  lostAnswers = 0;
  #port = 0;
  readonly #sockets = new Set<Socket>();

  static async to(server: ScratchPostgres): Promise<Link> {
    const link = new Link();
    const listener = createServer((client) => link.#join(client, server.port));
    await once(listener.listen(0, "127.0.0.1"), "listening");
    link.#port = (listener.address() as { port: number }).port;
    onTestFinished(() => {
      link.cut();
      listener.close();
    });
    return link;
  }

  through(url: string): string {
    return url.replace(/:\d+\//, `:${this.#port}/`);
  }

  cut(): void {
    this.state = "refusing";
    for (const socket of this.#sockets) socket.destroy();
  }

  #join(client: Socket, port: number): void {
    if (this.state === "refusing") return void client.destroy();
    const server = connect(port, "127.0.0.1");
    const end = () => [client, server].map((socket) => socket.destroy());
    for (const socket of [client, server]) {
      this.#sockets.add(socket.setNoDelay().on("error", end).on("close", end));
    }
    client.on("data", (bytes) => this.state === "silent" || server.write(bytes));
    server.on("data", (bytes) => {
      if (this.state === "losing answers" && bytes.includes("INSERT 0")) {
        this.lostAnswers++;
        this.cut();
      } else if (this.state !== "silent") client.write(bytes);
    });
  }
}
