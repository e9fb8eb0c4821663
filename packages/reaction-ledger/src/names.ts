import { cutText } from "@hermes/plugin-sdk";

/** The label of every custom emoji. */
export const CUSTOM = "custom";

// Unicode 14.0 character names by hexadecimal code point, for emoji and their components.
// Joiners, variation selectors and skin tones are left out.
let names: Readonly<Record<string, string>> = {};

/** Loads the names, which only a report needs. */
export async function loadNames(): Promise<undefined> {
  names = (await import("./emoji-names.ts")).default;
}

export function nameOf(label: string): string {
  if (label === CUSTOM) return "custom emoji";
  const parts = Array.from(label, (point) => names[point.codePointAt(0)?.toString(16) ?? ""]);
  return cutText(parts.filter(Boolean).join(" + "), 32);
}
