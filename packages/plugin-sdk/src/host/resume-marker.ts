import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { storageError } from "../errors.ts";
import { makeFolder } from "../storage/folder.ts";
import { RESUME_FILE } from "./paths.ts";

export function markForResuming(dataDir: string, wanted: boolean): void {
  const file = join(dataDir, RESUME_FILE);
  try {
    if (wanted) {
      makeFolder(dataDir);
      writeFileSync(file, "", { mode: 0o600 });
    } else {
      rmSync(file, { force: true });
    }
  } catch (error) {
    throw storageError("write", file, error);
  }
}
