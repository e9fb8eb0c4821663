// Preloaded into a real host, so that a default which was overlooked cannot reach past the mocks.
import { Socket } from "node:net";

const ports = (process.env.HERMES_TEST_PORTS ?? "").split(",");
const { connect } = Socket.prototype;

Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const { host = "localhost", port } =
    typeof first === "object"
      ? first
      : { port: first, host: typeof second === "string" ? second : undefined };
  if (["127.0.0.1", "localhost"].includes(host) && ports.includes(String(port))) {
    return connect.apply(this, args);
  }
  const error = new Error(`The test refused a connection to ${host}:${port}`);
  console.error(error.message);
  process.nextTick(() => this.destroy(error));
  return this;
};
