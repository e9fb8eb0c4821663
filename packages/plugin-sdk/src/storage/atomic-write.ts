import { randomUUID } from "node:crypto";
import { open, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { storageError } from "../errors.ts";
import { makeFolder } from "./folder.ts";

export interface AtomicWriteOptions {
  /** Default 0600. */
  mode?: number;
  /** The caller holds a lock, so one temporary name serves, and kills cannot pile up leftovers. */
  locked?: boolean;
}

/** Replaces a file so that a kill or a full disk leaves the old bytes or the new, never a mix. */
export async function writeFileAtomically(
  file: string,
  data: string | Uint8Array,
  { mode = 0o600, locked = false }: AtomicWriteOptions = {},
): Promise<void> {
  const temporary = join(
    dirname(file),
    `.${basename(file)}${locked ? "" : `.${randomUUID()}`}.tmp`,
  );
  try {
    makeFolder(dirname(file));
    const handle = await open(temporary, "w", mode);
    try {
      await handle.chmod(mode);
      await handle.writeFile(data);
      await handle.sync();
    } finally {
      await handle.close();
    }
    await rename(temporary, file);
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => undefined);
    throw storageError("write", file, error);
  }
}
