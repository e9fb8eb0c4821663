import { isRecord } from "@hermes/plugin-sdk";

export type Variables = Record<string, string | undefined>;

/**
 * Fills in `${NAME}` and `${env:NAME}` in every text of a parsed `config.yaml`, as Hermes does.
 * One that is not set stays as written, and `onUnset` hears its name.
 */
export function expandVariables<T>(
  value: T,
  variables: Variables,
  onUnset?: (name: string) => void,
): T {
  const expand = (inner: unknown): unknown => {
    if (Array.isArray(inner)) return inner.map(expand);
    if (isRecord(inner)) {
      return Object.fromEntries(Object.entries(inner).map(([key, item]) => [key, expand(item)]));
    }
    if (typeof inner !== "string") return inner;
    return inner.replace(/\$\{ *(?:env: *)?([\w.-]+) *\}/g, (written, name) => {
      if (variables[name] === undefined) onUnset?.(name);
      return variables[name] ?? written;
    });
  };
  return expand(value) as T;
}
