import { isAscii, isUtf8 } from "node:buffer";
import { setImmediate as nextTurn } from "node:timers/promises";
import { utf16Encoding } from "../read.ts";
import { LONGEST_LINE_BYTES } from "../store.ts";

/** How much is parsed between two turns of the event loop. */
export const CHUNK_BYTES = 65_536;

export const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;
const COMMA = 0x2c;
const EMPTY = Buffer.alloc(0);

/** Is given each line's JSON value, or `undefined` for a line that is not JSON. */
export type LineVisitor = (value: unknown) => void;

export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

// Shared by all readers: it is filled and parsed without a pause in between.
let scratch: Buffer | undefined;

/** One `JSON.parse` for many lines is much faster than one each. Any doubt gives `undefined`. */
function parseTogether(lines: Buffer): unknown[] | undefined {
  scratch ??= Buffer.allocUnsafe(CHUNK_BYTES + 1);
  const array = scratch.subarray(0, lines.length + 1);
  lines.copy(array, 1);
  let count = 0;
  for (let at = array.indexOf(LINE_FEED, 1); at >= 0; at = array.indexOf(LINE_FEED, at + 1)) {
    array[at] = COMMA;
    count++;
  }
  array.write("[", 0);
  array.write("]", lines.length);
  const encoding = isAscii(array) ? "latin1" : "utf8";
  if (encoding === "utf8" && !isUtf8(array)) return undefined;
  try {
    const values: unknown[] = JSON.parse(array.toString(encoding));
    return values.length === count ? values : undefined;
  } catch {
    return undefined;
  }
}

function parseLine(line: Buffer, visit: LineVisitor): void {
  let value: unknown;
  if (line.length < LONGEST_LINE_BYTES && isUtf8(line)) {
    // `trim` also takes off a byte order mark.
    const text = line.toString().trim();
    if (text === "") return;
    try {
      // A thrown error is slow, so what cannot be an object is not tried.
      if (text.startsWith("{") && text.endsWith("}")) value = JSON.parse(text);
    } catch {
      // The visitor counts it.
    }
  }
  visit(value);
}

function parseLines(lines: Buffer, visit: LineVisitor): void {
  const values = parseTogether(lines);
  if (values) {
    for (const value of values) visit(value);
    return;
  }
  for (let start = 0; start < lines.length; ) {
    const end = lines.indexOf(LINE_FEED, start);
    if (end > start) parseLine(lines.subarray(start, end), visit);
    start = end + 1;
  }
}

/** Pieces of UTF-8 of at most `CHUNK_BYTES`, with line feeds for line ends. */
async function* normalize(chunks: Chunks): AsyncGenerator<Buffer> {
  let decoder: InstanceType<typeof TextDecoder> | null | undefined;
  for await (const chunk of chunks) {
    if (decoder === undefined) {
      const encoding = utf16Encoding(chunk);
      decoder = encoding ? new TextDecoder(encoding) : null;
    }
    const bytes = decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk;
    let at = bytes.indexOf(CARRIAGE_RETURN);
    for (; at >= 0; at = bytes.indexOf(CARRIAGE_RETURN, at + 1)) bytes[at] = LINE_FEED;
    for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
      yield bytes.subarray(start, start + CHUNK_BYTES);
    }
  }
}

/** Parses JSON lines in constant memory, letting other work run after every 64 KB. */
export async function readLines(chunks: Chunks, visit: LineVisitor): Promise<void> {
  let unfinished = EMPTY;
  // What is past the limit is left out: the line is refused by its length anyway.
  const extend = (more: Buffer): void => {
    if (unfinished.length < LONGEST_LINE_BYTES) unfinished = Buffer.concat([unfinished, more]);
  };
  for await (const chunk of normalize(chunks)) {
    const first = chunk.indexOf(LINE_FEED);
    if (first >= 0) {
      extend(chunk.subarray(0, first));
      parseLine(unfinished, visit);
      unfinished = EMPTY;
    }
    const last = chunk.lastIndexOf(LINE_FEED);
    if (last > first) parseLines(chunk.subarray(first + 1, last + 1), visit);
    extend(chunk.subarray(last + 1));
    await nextTurn();
  }
  parseLine(unfinished, visit);
}
