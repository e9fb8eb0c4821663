import { isRecord } from "../hooks/fields.ts";

/** What is needed of a JSON Schema. */
export interface KeySchema {
  properties?: Record<string, KeySchema>;
  additionalProperties?: KeySchema | boolean;
  items?: KeySchema;
  anyOf?: KeySchema[];
}

export interface UnknownKey {
  /** The keys that lead to it, and then itself. */
  path: string[];
  known: string[];
}

/** The keys in `value`, at any depth, for which `schema` has no place. */
export function unknownKeys(value: unknown, schema: KeySchema, path: string[] = []): UnknownKey[] {
  const { anyOf, items, properties, additionalProperties: others } = schema;
  if (anyOf) {
    const fitting = anyOf.filter((each) => (Array.isArray(value) ? each.items : each.properties));
    const found = fitting.map((each) => unknownKeys(value, each, path));
    return found.sort((a, b) => a.length - b.length)[0] ?? [];
  }
  if (Array.isArray(value)) {
    return value.flatMap((item, at) => unknownKeys(item, items ?? {}, [...path, `${at}`]));
  }
  return Object.entries(isRecord(value) ? value : {}).flatMap(([key, item]) => {
    const own = properties && Object.hasOwn(properties, key) ? properties[key] : others;
    if (own || !properties) return isRecord(own) ? unknownKeys(item, own, [...path, key]) : [];
    return [{ path: [...path, key], known: Object.keys(properties) }];
  });
}
