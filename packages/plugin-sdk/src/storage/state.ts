import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import {
  describeIssues,
  errorMessage,
  PluginError,
  storageError,
  systemErrorCode,
} from "../errors.ts";
import { isRecord } from "../hooks/fields.ts";
import { writeFileAtomically } from "./atomic-write.ts";
import { type Checked, sharingDraft, wholeDraft } from "./drafts.ts";
import { withLock } from "./lock.ts";

const LARGEST_STATE_BYTES = 32 * 1024 * 1024;

export interface StateDefinition<State> {
  /** Raise it when the stored shape changes, and add a `migrate`. */
  version: number;
  /** A zod schema. */
  schema: { safeParse(data: unknown): Checked<State> };
  initial(): NoInfer<State>;
  /** Turns the data of an older version into today's shape. */
  migrate?(data: unknown, fromVersion: number): unknown;
  /**
   * For an object with long lists. `update` then leaves the stored items of those lists frozen: to
   * change one, put a copy in its place. The schema is shown only new items, so it must judge each
   * alone, and set no rule for a list as a whole.
   */
  frozenItems?: boolean;
}

export interface StateStore<State> {
  /** The state as it is on disk now. Callers share the object, so it is frozen. */
  read(): Promise<State>;
  /**
   * Lets `change` alter a fresh copy under a cross-process lock, then writes that atomically and
   * returns what `change` returned. Nothing is written if it throws or alters nothing.
   */
  update<Result>(change: (state: State) => Result | Promise<Result>): Promise<Result>;
}

function freeze<T>(value: T): T {
  if (typeof value === "object" && value !== null && !Object.isFrozen(value)) {
    Object.values(Object.freeze(value)).forEach(freeze);
  }
  return value;
}

function damaged(file: string, fault: string): PluginError {
  return new PluginError(
    "damaged_state",
    `${file} is damaged (${fault}) and was left as it is; repair it, or move it away to start afresh`,
  );
}

function readBytes(file: string): Buffer | undefined {
  try {
    const size = statSync(file, { throwIfNoEntry: false })?.size;
    if (size === undefined) return undefined;
    if (size > LARGEST_STATE_BYTES) throw damaged(file, "it is over 32 MB");
    return readFileSync(file);
  } catch (error) {
    if (systemErrorCode(error) === "ENOENT") return undefined;
    throw storageError("read", file, error);
  }
}

function decode<State>(
  file: string,
  bytes: Buffer | undefined,
  definition: StateDefinition<State>,
): State {
  if (bytes === undefined) return definition.initial();
  if (!isUtf8(bytes)) throw damaged(file, "it is not UTF-8");
  let stored: unknown;
  try {
    stored = JSON.parse(bytes.toString().replace(/^\uFEFF/, ""));
  } catch {
    // The parser's own message would quote the file.
    throw damaged(file, "it is not JSON");
  }
  if (!isRecord(stored) || typeof stored.version !== "number")
    throw damaged(file, "it has no version");
  if (stored.version > definition.version) {
    throw new PluginError(
      "newer_state",
      `${file} was written by a newer release (format ${stored.version}) and was left as it is; update the plugin`,
    );
  }
  let data = stored.data;
  if (stored.version < definition.version && definition.migrate) {
    try {
      data = definition.migrate(data, stored.version);
    } catch (error) {
      throw damaged(file, `format ${stored.version} could not be migrated: ${errorMessage(error)}`);
    }
  }
  const parsed = definition.schema.safeParse(data);
  if (!parsed.success) throw damaged(file, describeIssues(parsed.error));
  return parsed.data;
}

/** One versioned JSON file, mode 0600. A damaged or newer file is reported and never overwritten. */
export function openState<State>(
  file: string,
  definition: StateDefinition<State>,
): StateStore<State> {
  let cached: { bytes: Buffer | undefined; state: State } | undefined;
  const check = (data: unknown): Checked<State> => definition.schema.safeParse(data);
  const encode = (json: string): Buffer =>
    Buffer.from(`{"version":${definition.version},"data":${json}}\n`);

  function frozenState(bytes: Buffer | undefined): State {
    const isSame = bytes && cached?.bytes ? bytes.equals(cached.bytes) : bytes === cached?.bytes;
    if (!cached || !isSame) cached = { bytes, state: freeze(decode(file, bytes, definition)) };
    return cached.state;
  }

  return {
    read: async () => frozenState(readBytes(file)),
    update: (change) =>
      withLock(`${file}.lock`, async () => {
        const before = readBytes(file);
        const draft = definition.frozenItems
          ? sharingDraft(frozenState(before), check)
          : wholeDraft(decode(file, before, definition), check);
        const result = await change(draft.state);
        const json = draft.toJson();
        const bytes = encode(json);
        if (bytes.equals(before ?? encode(JSON.stringify(definition.initial())))) return result;
        const checked = draft.check(json);
        if (!checked.success || bytes.length > LARGEST_STATE_BYTES) {
          const fault = checked.success ? "it would be over 32 MB" : describeIssues(checked.error);
          throw new PluginError(
            "storage",
            `${file} was not changed, because the new state is invalid: ${fault}`,
          );
        }
        await writeFileAtomically(file, bytes, { locked: true });
        cached = { bytes, state: freeze(checked.data) };
        return result;
      }),
  };
}
