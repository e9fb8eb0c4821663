/** The part of a zod issue that tells what was due. */
export interface Issue {
  path: readonly PropertyKey[];
  message: string;
  expected?: string;
  values?: readonly unknown[];
  keys?: readonly string[];
  /** Of a union: the issues of each alternative, with paths from the union on. */
  errors?: readonly (readonly Issue[])[];
}

// A comma alone, as in 1,500, can also be a decimal point, so it counts only beside a real one.
const AMOUNT = /^(?:\$|usd)?\s*(-?(?:\d+|\d*\.\d+|\d{1,3}(?:,\d{3})+\.\d+))\s*(?:\$|usd)?$/i;

/** `value` in the type that `issue` asks for, if it can mean nothing else. */
function converted(value: unknown, { expected, values, errors }: Issue): unknown {
  const text = typeof value === "string" || typeof value === "number" ? `${value}`.trim() : "";
  if (errors) return errors.map((issues) => asMeant(value, issues)).find((it) => it !== value);
  if (values) return values.find((each) => `${each}`.toLowerCase() === text.toLowerCase());
  switch (expected) {
    case "number": {
      const digits = AMOUNT.exec(text)?.[1];
      return digits && Number(digits.replaceAll(",", ""));
    }
    case "boolean":
      if (/^(?:true|yes|on|1)$/i.test(text)) return true;
      return /^(?:false|no|off|0)$/i.test(text) ? false : undefined;
    case "string":
      // YAML has already rounded a longer id, and dropped the zero of 1.10.
      return Number.isSafeInteger(value) ? text : undefined;
    case "array":
      if (typeof value !== "string") return value === undefined ? undefined : [value];
      return text
        .replace(/^\[(.*)\]$/s, "$1")
        .split(/[,\n，、]/)
        .map((item) => item.trim().replace(/^(["'])(.*)\1$/, "$2"))
        .filter(Boolean);
  }
}

function convertedAt(whole: unknown, [key, ...rest]: Issue["path"], issue: Issue): unknown {
  if (key === undefined) return converted(whole, issue) ?? whole;
  if (typeof whole !== "object" || whole === null) return whole;
  const before = (whole as Record<PropertyKey, unknown>)[key];
  const after = convertedAt(before, rest, issue);
  if (Object.is(after, before)) return whole;
  return Array.isArray(whole) ? whole.with(key as number, after) : { ...whole, [key]: after };
}

/** A copy with each unambiguous slip put right, or `value` itself if there is none. */
export function asMeant(value: unknown, issues: readonly Issue[]): unknown {
  return issues.reduce((whole, issue) => convertedAt(whole, issue.path, issue), value);
}
