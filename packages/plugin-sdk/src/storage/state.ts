import { readFileSync, statSync } from "node:fs";
import {
  describeIssues,
  errorMessage,
  type Issues,
  PluginError,
  storageError,
  systemErrorCode,
} from "../errors.ts";
import { isRecord } from "../hooks/fields.ts";
import { writeFileAtomically } from "./atomic-write.ts";
import { withLock } from "./lock.ts";

const LARGEST_STATE_BYTES = 32 * 1024 * 1024;

type Checked<State> =
  { success: true; data: State } | { success: false; data?: never; error: Issues };

export interface StateDefinition<State> {
  /** Raise it when the stored shape changes, and add a `migrate`. */
  version: number;
  /** A zod schema. */
  schema: { safeParse(data: unknown): Checked<State> };
  initial(): NoInfer<State>;
  /** Turns the data of an older version into today's shape. */
  migrate?(data: unknown, fromVersion: number): unknown;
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

function readText(file: string): string | undefined {
  try {
    const size = statSync(file, { throwIfNoEntry: false })?.size;
    if (size === undefined) return undefined;
    if (size > LARGEST_STATE_BYTES) throw damaged(file, "it is over 32 MB");
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    if (systemErrorCode(error) === "ENOENT") return undefined;
    if (error instanceof TypeError) throw damaged(file, "it is not UTF-8");
    throw storageError("read", file, error);
  }
}

function decode<State>(
  file: string,
  text: string | undefined,
  definition: StateDefinition<State>,
): State {
  if (text === undefined) return definition.initial();
  let stored: unknown;
  try {
    stored = JSON.parse(text);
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
  let cached: { text: string | undefined; state: State } | undefined;
  const encode = (data: State): string =>
    `${JSON.stringify({ version: definition.version, data })}\n`;
  return {
    async read() {
      const text = readText(file);
      if (!cached || cached.text !== text)
        cached = { text, state: freeze(decode(file, text, definition)) };
      return cached.state;
    },
    update: (change) =>
      withLock(`${file}.lock`, async () => {
        const before = readText(file);
        const state = decode(file, before, definition);
        const result = await change(state);
        const text = encode(state);
        if (text === (before ?? encode(definition.initial()))) return result;
        // Checking what will be read back, not what is in memory, catches NaN and dates too.
        const checked = definition.schema.safeParse(JSON.parse(text).data);
        if (!checked.success || Buffer.byteLength(text) > LARGEST_STATE_BYTES) {
          const fault = checked.success ? "it would be over 32 MB" : describeIssues(checked.error);
          throw new PluginError(
            "storage",
            `${file} was not changed, because the new state is invalid: ${fault}`,
          );
        }
        await writeFileAtomically(file, text, { locked: true });
        cached = { text, state: freeze(checked.data) };
        return result;
      }),
  };
}
