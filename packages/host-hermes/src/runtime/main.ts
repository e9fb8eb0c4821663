import { writeSync } from "node:fs";
import { errorMessage } from "@hermes/plugin-sdk";
import { stackOf, withinTime } from "@hermes/plugin-sdk/host";
import { SHARED_LOG } from "../logs/index.ts";
import { currentPlugin, trackCallbacks } from "./attribution.ts";
import type { Hello } from "./frames.ts";
import { capturePrinting, createLogger, type Logger } from "./output.ts";
import { Pipe } from "./pipe.ts";
import { Server } from "./server.ts";
import { chooseStore } from "./store.ts";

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

/** From here on, what plugins print or leave uncaught is logged. */
function watchPlugins(pipe: Pipe, home: string): Logger {
  const log = createLogger(pipe, home);
  const survive = (error: unknown): void => {
    const plugin = currentPlugin();
    const message = errorMessage(error);
    log("error", plugin || SHARED_LOG, `uncaught error: ${message}`, stackOf(error));
    if (plugin) pipe.send({ t: "problem", plugin, where: "uncaught error", message });
  };
  process.on("uncaughtException", survive).on("unhandledRejection", survive);
  capturePrinting(log);
  return log;
}

async function serve(): Promise<void> {
  const pipe = new Pipe();
  let server: Server | undefined;
  let starting: Promise<void> | undefined;
  trackCallbacks();

  const start = async (hello: Hello): Promise<void> => {
    const log = watchPlugins(pipe, hello.home);
    server = new Server(pipe, log, hello, await chooseStore(hello));
  };

  const finish = async (fault?: string): Promise<never> => {
    await starting;
    if (server) await withinTime(server.close(), CLOSING_LIMIT_MS, () => undefined);
    pipe.flush();
    // A plugin's open socket or timer must not keep the process alive.
    return fault ? die(fault) : exit(0);
  };
  // A service manager signals every process of the unit at once.
  process.once("SIGTERM", () => finish());

  const fault = await pipe.listen((frame) => {
    if (frame.t !== "hello") return server?.receive(frame);
    starting ??= start(frame).catch((error) => die(errorMessage(error)));
    return starting;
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
