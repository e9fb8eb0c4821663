import { writeSync } from "node:fs";
import { errorMessage } from "@hermes/plugin-sdk";
import { withinTime } from "@hermes/plugin-sdk/host";
import { currentPlugin, trackCallbacks } from "./attribution.ts";
import { capturePrinting, createLogger } from "./output.ts";
import { Pipe } from "./pipe.ts";
import { Server } from "./server.ts";

const STDERR = 2;
const CLOSING_LIMIT_MS = 12_000;

const exit = process.exit.bind(process);

/** Python shows the end of stderr as the cause. */
function die(message: string): never {
  try {
    writeSync(STDERR, `${message}\n`);
  } catch {
    // Hermes has gone, and this process must still end.
  }
  return exit(1);
}

async function serve(): Promise<void> {
  const pipe = new Pipe();
  const log = createLogger(pipe);
  let server: Server | undefined;

  const survive = (error: unknown): void => {
    const plugin = currentPlugin();
    const message = errorMessage(error);
    if (plugin) pipe.send({ t: "problem", plugin, where: "uncaught error", message });
    log("error", plugin ?? "node", `uncaught error: ${message}`);
  };
  process.on("uncaughtException", survive).on("unhandledRejection", survive);
  capturePrinting(log);
  trackCallbacks();

  const finish = async (fault?: string): Promise<never> => {
    if (server) await withinTime(server.close(), CLOSING_LIMIT_MS, () => undefined);
    pipe.flush();
    // A plugin's open socket or timer must not keep the process alive.
    return fault ? die(fault) : exit(0);
  };
  // A service manager signals every process of the unit at once.
  process.once("SIGTERM", () => finish());

  const fault = await pipe.listen((frame) => {
    if (frame.t === "hello") server = new Server(pipe, log, frame);
    else server?.receive(frame);
  });
  await finish(fault);
}

const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  die(
    `Node ${process.versions.node} is too old; install 20.19 or later, or point HERMES_PLUGINS_NODE at one`,
  );
}
serve().catch((error) => die(errorMessage(error)));
