import { isDeepStrictEqual } from "node:util";
import { describeIssues, errorMessage, PluginError } from "../errors.ts";
import { isRecord } from "../hooks/fields.ts";
import { type Checked, sharingDraft, wholeDraft } from "./drafts.ts";
import { damaged, fileDocument, LARGEST_DOCUMENT_BYTES } from "./file-document.ts";
import { asUpdateOf, enclosingUpdate } from "./nesting.ts";
import type { StoredDocument } from "./store.ts";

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
  /** Keeps nothing stored while the state equals the initial one. */
  omitInitial?: boolean;
}

export interface StateStore<State> {
  /** The state as it is stored now. Callers share the object, so it is frozen. */
  read(): Promise<State>;
  /**
   * Lets `change` alter a fresh copy under a cross-process lock, then writes that atomically and
   * returns what `change` returned. Nothing is written if it throws or alters nothing.
   * It rejects if `change` returns a new state instead, or awaits another update of this state.
   */
  update<Result>(change: (state: State) => Result | Promise<Result>): Promise<Result>;
}

function freeze<T>(value: T): T {
  if (typeof value === "object" && value !== null && !Object.isFrozen(value)) {
    Object.values(Object.freeze(value)).forEach(freeze);
  }
  return value;
}

function decode<State>(
  place: string,
  text: string | undefined,
  definition: StateDefinition<State>,
): State {
  if (text === undefined) return definition.initial();
  let stored: unknown;
  try {
    stored = JSON.parse(text);
  } catch {
    // The parser's own message would quote the text.
    throw damaged(place, "it is not JSON");
  }
  if (!isRecord(stored) || typeof stored.version !== "number")
    throw damaged(place, "it has no version");
  if (stored.version > definition.version) {
    throw new PluginError(
      "newer_state",
      `${place} was written by a newer release (format ${stored.version}) and was left as it is; update the plugin`,
    );
  }
  let data = stored.data;
  if (stored.version < definition.version && definition.migrate) {
    try {
      data = definition.migrate(data, stored.version);
    } catch (error) {
      throw damaged(
        place,
        `format ${stored.version} could not be migrated: ${errorMessage(error)}`,
      );
    }
  }
  const parsed = definition.schema.safeParse(data);
  if (!parsed.success) throw damaged(place, describeIssues(parsed.error));
  return parsed.data;
}

/** Whether `result` has every member of `state`, as `{ ...state, n: 1 }` does and most results do not. */
function hasShapeOf(state: unknown, result: unknown): boolean {
  if (result === state || typeof result !== typeof state) return false;
  if (Array.isArray(result) !== Array.isArray(state) || result === null) return false;
  return typeof result !== "object" || Object.keys(state ?? {}).every((name) => name in result);
}

/** A versioned state in a document. A damaged or newer one is reported and never overwritten. */
export function stateIn<State>(
  document: StoredDocument,
  definition: StateDefinition<State>,
): StateStore<State> {
  const { place } = document;
  let cached: { text: string | undefined; state: State } | undefined;
  const check = (data: unknown): Checked<State> => definition.schema.safeParse(data);
  const encode = (json: string): string => `{"version":${definition.version},"data":${json}}\n`;
  const initialText = (): string => encode(JSON.stringify(definition.initial()));

  function frozenState(text: string | undefined): State {
    if (!cached || cached.text !== text) {
      cached = { text, state: freeze(decode(place, text, definition)) };
    }
    return cached.state;
  }

  function refuseReturnedState(result: unknown, state: State, before: string | undefined): void {
    if (!hasShapeOf(state, result) || !isDeepStrictEqual(state, frozenState(before))) return;
    const { success, data } = check(result);
    if (!success || isDeepStrictEqual(data, state)) return;
    throw new PluginError(
      "failed",
      `${place} was not changed, because update was given a function that returns a new state; alter its argument instead, as in (state) => { state.n = 1; }`,
    );
  }

  async function update<Result>(
    change: (state: State) => Result | Promise<Result>,
  ): Promise<Result> {
    const outer = enclosingUpdate(place);
    if (outer) await outer;
    let result: Result | undefined;
    await document.update(async (before) => {
      const draft = definition.frozenItems
        ? sharingDraft(frozenState(before), check)
        : wholeDraft(decode(place, before, definition), check);
      result = await asUpdateOf(place, () => change(draft.state));
      refuseReturnedState(result, draft.state, before);
      const json = draft.toJson();
      const text = encode(json);
      if ((definition.omitInitial || !before) && text === initialText()) return undefined;
      if (text === before) return before;
      const checked = draft.check(json);
      if (!checked.success || Buffer.byteLength(text) > LARGEST_DOCUMENT_BYTES) {
        const fault = checked.success ? "it would be over 32 MB" : describeIssues(checked.error);
        throw new PluginError(
          "storage",
          `${place} was not changed, because the new state is invalid: ${fault}`,
        );
      }
      cached = { text, state: freeze(checked.data) };
      return text;
    });
    return result as Result;
  }

  return { read: async () => frozenState(await document.read()), update };
}

/** A state in one JSON file, mode 0600, whichever store the host uses. */
export function openState<State>(
  file: string,
  definition: StateDefinition<State>,
): StateStore<State> {
  return stateIn(fileDocument(file), definition);
}
