import { isRecord, type Plugin } from "@hermes/plugin-sdk";

type Schema = Record<string, unknown>;

export interface Setting {
  /** Such as `budget.daily`. `[]` is an item of a list, and `*` a key that the user chooses. */
  path: string;
  type: string;
  /** The default as JSON, `required`, or nothing. */
  fallback: string;
  limits: string[];
}

const LIMITS = /^(?:(?:exclusive)?M(?:in|ax)imum|min|max|pattern|format)/;

const choices = (schema: Schema): Schema[] =>
  [schema.anyOf ?? schema.oneOf ?? []].flat().filter(isRecord);

const variants = (schema: Schema): Schema[] => [schema, ...choices(schema).flatMap(variants)];

function typeOf(schema: Schema): string {
  const values = "const" in schema ? [schema.const] : schema.enum;
  const names = Array.isArray(values)
    ? values.map((value) => JSON.stringify(value))
    : [...choices(schema).map(typeOf), ...[schema.type ?? []].flat()];
  return [...new Set(names)].join(" | ") || "any";
}

function describe(path: string, schema: Schema, required: boolean): Setting[] {
  const fallback = "default" in schema ? JSON.stringify(schema.default) : required && "required";
  const limits = variants(schema)
    .flatMap(Object.entries)
    .filter(([key, value]) => LIMITS.test(key) && Math.abs(value) !== Number.MAX_SAFE_INTEGER)
    .map(([key, value]) => `${key} ${value}`);
  return [
    { path, type: typeOf(schema), fallback: fallback || "", limits },
    ...variants(schema).flatMap((variant) => below(path, variant)),
  ];
}

function below(path: string, schema: Schema): Setting[] {
  const { properties, required, items, additionalProperties: values } = schema;
  const step = (key: string): string => (path ? `${path}.${key}` : key);
  const isDescribed = (part: unknown): part is Schema =>
    isRecord(part) && Object.keys(part).length > 0;
  return [
    ...Object.entries((properties ?? {}) as Record<string, Schema>).flatMap(([key, property]) =>
      describe(step(key), property, Array.isArray(required) && required.includes(key)),
    ),
    ...(isDescribed(items) ? describe(`${path}[]`, items, false) : []),
    ...(isDescribed(values) ? describe(step("*"), values, false) : []),
  ];
}

/** A plugin's settings, nested ones included, as a user writes them. */
export function settingsOf({ settings }: Plugin): Setting[] {
  return settings ? below("", settings.toJSONSchema({ io: "input", unrepresentable: "any" })) : [];
}

/** The key that a user types for a setting; none for a list's item or a key of their own. */
export function keyOf({ path }: Setting): string | undefined {
  return /[\w-]+$/.exec(path)?.[0];
}
