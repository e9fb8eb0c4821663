import type { Issues } from "../errors.ts";

export type Checked<State> =
  { success: true; data: State } | { success: false; data?: never; error: Issues };

type Check<State> = (data: unknown) => Checked<State>;

/** A state while it is being changed. */
export interface Draft<State> {
  state: State;
  toJson(): string;
  /** Checks what will be read back, not what is in memory, which catches NaN and dates too. */
  check(json: string): Checked<State>;
}

export function wholeDraft<State>(state: State, check: Check<State>): Draft<State> {
  return { state, toJson: () => JSON.stringify(state), check: (json) => check(JSON.parse(json)) };
}

/** Only stored items are entered, and those are frozen through and through. */
const jsonOfItem = new WeakMap<object, string>();

function storedJson(item: object): string {
  const json = jsonOfItem.get(item) ?? JSON.stringify(item);
  jsonOfItem.set(item, json);
  return json;
}

function mapMembers<State>(state: State, map: (value: unknown, name: string) => unknown): State {
  const members = Object.entries(state as object).map(([name, value]) => [name, map(value, name)]);
  return Object.fromEntries(members);
}

/** Shares the items of the frozen state's lists, so that only new ones are encoded and checked. */
export function sharingDraft<State>(stored: State, check: Check<State>): Draft<State> {
  const storedItems = new Map<string, Set<unknown>>();
  const state = mapMembers(stored, (value, name) => {
    if (!Array.isArray(value)) return structuredClone(value);
    storedItems.set(name, new Set(value));
    return [...value];
  });
  const isStored = (item: unknown, list: string): item is object =>
    typeof item === "object" && item !== null && !!storedItems.get(list)?.has(item);

  function memberJson(value: unknown, name: string): string | undefined {
    if (!Array.isArray(value)) return JSON.stringify(value);
    const items = Array.from(value, (item) =>
      isStored(item, name) ? storedJson(item) : (JSON.stringify(item) ?? "null"),
    );
    return `[${items.join()}]`;
  }

  return {
    state,
    toJson() {
      const members = Object.entries(state as object).flatMap(([name, value]) => {
        const json = memberJson(value, name);
        return json === undefined ? [] : [`${JSON.stringify(name)}:${json}`];
      });
      return `{${members.join()}}`;
    },
    check() {
      const news = mapMembers(state, (value, name) =>
        Array.isArray(value) ? [...value].filter((item) => !isStored(item, name)) : value,
      );
      const checked = check(JSON.parse(JSON.stringify(news)));
      if (!checked.success) return checked;
      const data = mapMembers(checked.data, (value, name) => {
        const whole = (state as Record<string, unknown>)[name];
        if (!Array.isArray(whole) || !Array.isArray(value)) return value;
        let next = 0;
        return Array.from(whole, (item) => (isStored(item, name) ? item : value[next++]));
      });
      return { success: true, data };
    },
  };
}
