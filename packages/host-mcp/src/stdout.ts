import { Writable } from "node:stream";

let reserved: Writable | undefined;

/**
 * Sends whatever the process prints from now on to stderr, and returns the real stdout, on which
 * a stray line would break the protocol. Call it before importing plugins that print as they load.
 */
export function reserveStdout(): Writable {
  if (reserved) return reserved;
  const { stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  stdout.write = stderr.write.bind(stderr);
  const stream = new Writable({ write: (chunk, _encoding, done) => void write(chunk, done) });
  stdout.on("error", (error) => stream.destroy(error));
  reserved = stream;
  return stream;
}
