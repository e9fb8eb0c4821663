import { readFileSync, rmSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { PluginError, storageError, systemErrorCode } from "../errors.ts";
import { writeFileAtomically } from "./atomic-write.ts";
import { withLock } from "./lock.ts";
import { decodeText } from "./read.ts";
import type { StoredDocument } from "./store.ts";

export const LARGEST_DOCUMENT_BYTES = 32 * 1024 * 1024;

export function damaged(place: string, fault: string): PluginError {
  return new PluginError("damaged_state", `${place} is damaged (${fault}) and was left as it is`, {
    advice: "repair it, or move it away to start afresh",
  });
}

function readBytes(file: string): Buffer | undefined {
  try {
    const size = statSync(file, { throwIfNoEntry: false })?.size;
    if (size === undefined) return undefined;
    if (size > LARGEST_DOCUMENT_BYTES) throw damaged(file, "it is over 32 MB");
    return readFileSync(file);
  } catch (error) {
    if (systemErrorCode(error) === "ENOENT") return undefined;
    throw storageError("read", file, error);
  }
}

/** A document in one file, mode 0600. */
export function fileDocument(path: string): StoredDocument {
  const file = resolve(path);
  // Comparing bytes is several times faster than decoding them.
  let last: { bytes: Buffer; text: string } | undefined;

  async function read(): Promise<string | undefined> {
    const bytes = readBytes(file);
    if (bytes === undefined) return undefined;
    const text = last?.bytes.equals(bytes) ? last.text : decodeText(bytes);
    if (text === undefined) throw damaged(file, "it is not UTF-8");
    last = { bytes, text };
    return text;
  }

  return {
    place: file,
    read,
    update: (change) =>
      withLock(`${file}.lock`, async () => {
        const before = await read();
        const text = await change(before);
        if (text === before) return;
        if (text === undefined) return rmSync(file, { force: true });
        last = { bytes: Buffer.from(text), text };
        await writeFileAtomically(file, last.bytes, { locked: true });
      }),
  };
}
