import { isVisible } from "./check-draft.ts";

export const LONGEST_PREFERENCE = 200;

/** Words that make a complaint a wish about every later reply. */
const LASTING =
  /(?<!\p{L})(never|always|from now on|in future|stop \p{L}+ing|(?<!\bi )(don['’]t|do not)|no more|i prefer|i['’]d rather|call me|with me|nie|niemals|immer|jamais|toujours|nunca|siempre|sempre|nooit|altijd|никогда|всегда)(?!\p{L})/iu;

export function asPreference(text: string): string | undefined {
  const line = text.trim().replace(/\s+/g, " ");
  return line !== "" && line.length <= LONGEST_PREFERENCE && isVisible(line) ? line : undefined;
}

/** The standing preference in a complaint: as the model put it, or else in the user's own words. */
export function preferenceIn(complaint: string, proposed?: unknown): string | undefined {
  const worded = typeof proposed === "string" ? asPreference(proposed) : undefined;
  return worded ?? (LASTING.test(complaint) ? asPreference(complaint) : undefined);
}
