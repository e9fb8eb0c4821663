import { closeSync, fstatSync, openSync, readSync } from "node:fs";

const CHUNK_BYTES = 65_536;

/** A file's bytes, or `undefined` if there are more than `limitBytes`. That holds for a pipe too. */
export function readUpTo(file: string, limitBytes: number): Buffer | undefined {
  const descriptor = openSync(file, "r");
  try {
    const { size } = fstatSync(descriptor);
    if (size > limitBytes) return undefined;
    const chunks: Buffer[] = [];
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    for (let total = 0; total <= limitBytes; ) {
      const length = readSync(descriptor, chunk);
      if (length === 0) return Buffer.concat(chunks);
      chunks.push(Buffer.from(chunk.subarray(0, length)));
      total += length;
    }
    return undefined;
  } finally {
    closeSync(descriptor);
  }
}

/** The encoding that a file's first bytes announce, if it is UTF-16, as Windows PowerShell writes. */
export function utf16Encoding(start: Uint8Array): string | undefined {
  if (start[0] === 0xff && start[1] === 0xfe) return "utf-16le";
  return start[0] === 0xfe && start[1] === 0xff ? "utf-16be" : undefined;
}

/** A saved file's text without its BOM, or `undefined` if it is neither UTF-8 nor marked UTF-16. */
export function decodeText(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder(utf16Encoding(bytes), { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
