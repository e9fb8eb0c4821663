import { createServer } from "node:net";

const canBind = (port: number): Promise<boolean> =>
  new Promise((done) => {
    const server = createServer().on("error", () => done(false));
    server.listen(port, "127.0.0.1", () => server.close(() => done(true)));
  });

// Below the range from which the system hands out ports, and apart from the other workers'.
let nextPort = 20_000 + (process.pid % 500) * 20;

/** A loopback port that stays free, for a server that cannot be told to pick its own. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = nextPort++;
    if (await canBind(port)) return port;
  }
}
