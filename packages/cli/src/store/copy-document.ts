import { hash } from "node:crypto";
import type { StoredDocument } from "@hermes/plugin-sdk/storage";
import type { CopyRecord } from "./copy-record.ts";

/** `kept`: the target has another text, which is never overwritten. */
export type CopiedDocument = "absent" | "copied" | "present" | "kept";

export async function copyDocument(
  source: StoredDocument,
  target: StoredDocument,
  record: CopyRecord,
): Promise<CopiedDocument> {
  const text = await source.read();
  if (text === undefined) return "absent";
  const mark = hash("sha256", JSON.stringify([source.place, text])).slice(0, 24);
  if ((await record.read()).documents.includes(mark)) return "present";
  let there: string | undefined;
  await target.update(async (before) => {
    there = before;
    return before ?? text;
  });
  if (there !== undefined && there !== text) return "kept";
  await record.update(({ documents }) => void documents.push(mark));
  return there === undefined ? "copied" : "present";
}
