import { writeSync } from "node:fs";
import { PluginError } from "@hermes/plugin-sdk";
import type { Caller } from "@hermes/plugin-sdk/host";
import { systemErrorCode } from "@hermes/plugin-sdk/storage";
import type { FromHermes, Result, ToHermes } from "./frames.ts";

const STDOUT = 1;
/** Sets frames apart from anything else that reaches stdout, such as a child process's output. */
const FRAME_START = "\n\u001e";
/** `node_process.py` has the same limit. */
const LARGEST_FRAME_BYTES = 16 * 1024 * 1024;
/** The largest event can share its line with a batch of others. */
const LONGEST_INCOMING_LINE = 2 * LARGEST_FRAME_BYTES;
const RECEIPT_DELAY_MS = 20;

const encode = (frame: ToHermes): string => `${FRAME_START}${JSON.stringify(frame)}\n`;

function writeAll(bytes: Buffer): void {
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(STDOUT, bytes, written);
    } catch (error) {
      // Hermes has gone; its closed stdin will end this process.
      if (systemErrorCode(error) !== "EAGAIN") return;
    }
  }
}

/** Node's end of the pipe. */
export class Pipe {
  readonly #requests = new Map<number, (result: Result) => void>();
  #lastId = 0;
  #closed = false;
  #receipts = "";
  #receiptTimer: NodeJS.Timeout | undefined;

  /** Writes at once, so that a frame sent before a crash or a spin still arrives. */
  send(frame: ToHermes): void {
    const line = encode(frame);
    if (Buffer.byteLength(line) > LARGEST_FRAME_BYTES) {
      throw new PluginError("refused", "the message to Hermes is over 16 MB; ask for less");
    }
    this.#write(line);
  }

  /** Sends a receipt with the next frame, or soon: each write wakes a thread in a busy Hermes. */
  sendReceipt(frame: ToHermes): void {
    this.#receipts += encode(frame);
    this.#receiptTimer ??= setTimeout(() => {
      this.#receiptTimer = undefined;
      this.flush();
    }, RECEIPT_DELAY_MS);
  }

  flush(): void {
    this.#write("");
  }

  #write(line: string): void {
    writeAll(Buffer.from(this.#receipts + line));
    this.#receipts = "";
  }

  /** Asks Hermes to do something for a plugin. */
  request<T>(method: string, params: object, { plugin, scope }: Caller): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#closed) throw new PluginError("unavailable", "Hermes has stopped");
      const id = ++this.#lastId;
      this.send({ t: "request", id, plugin, scope, method, params });
      this.#requests.set(id, ({ value, error }) => {
        this.#requests.delete(id);
        if (error) reject(new PluginError(error.code, error.message));
        else resolve(value as T);
      });
    });
  }

  /**
   * Hands each frame to `receive` until Hermes closes the pipe, waiting for it after a hello.
   * After a bad frame the two sides are out of step, so it stops there and returns the fault.
   */
  async listen(
    receive: (frame: Exclude<FromHermes, Result>) => unknown,
    input: AsyncIterable<string> = process.stdin.setEncoding("utf8"),
  ): Promise<string | undefined> {
    let unfinished = "";
    try {
      for await (const chunk of input) {
        const lines = chunk.split("\n");
        lines[0] = unfinished + lines[0];
        if (lines[0].length > LONGEST_INCOMING_LINE) return "error: a frame was over 32 MB";
        // What is left at the end is a frame that Hermes was killed in the middle of.
        unfinished = lines.pop() ?? "";
        for (const line of lines) {
          const frame = JSON.parse(line) as FromHermes;
          if (frame.t === "result") this.#requests.get(frame.id)?.(frame);
          else if (frame.t === "hello") await receive(frame);
          else receive(frame);
        }
      }
      return undefined;
    } catch {
      // The parser's own message would quote the payload.
      return "error: a frame could not be read; a plugin's child process may be reading stdin";
    } finally {
      this.#closed = true;
      const error = { code: "unavailable", message: "Hermes has stopped" } as const;
      for (const [id, settle] of this.#requests) settle({ t: "result", id, error });
    }
  }
}
