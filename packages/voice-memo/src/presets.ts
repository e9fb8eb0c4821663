import * as z from "@hermes/plugin-sdk/zod";

/** In `forbidden_scripts`: every script that the memo itself does not use. */
export const FOREIGN = "foreign";

function isScript(name: string): boolean {
  try {
    return /^\w+$/.test(name) && !!new RegExp(`\\p{Script=${name}}`, "u");
  } catch {
    return false;
  }
}

const label = z
  .string()
  .trim()
  .max(60)
  .regex(/^[\p{L}\p{N}][^\n\r:：*]*$/u, "start with a letter or digit, and use no colon or star");

const isDistinct = (names: string[]): boolean =>
  new Set(names.map((name) => name.toLowerCase())).size === names.length;

const labels = z.array(label).max(20).refine(isDistinct, "name each one once");

export const presetSchema = z.strictObject({
  triggers: labels.min(1),
  misheard: labels,
  sections: labels.min(2, "name at least the summary and the transcript"),
  items: labels.min(1),
  forbidden_scripts: z
    .array(
      z
        .string()
        .refine(
          (name) => name === FOREIGN || isScript(name),
          `use a Unicode script such as Han or Cyrillic, or "${FOREIGN}"`,
        ),
    )
    .max(40),
  flag_latin_words: z.boolean(),
});

/** The first section holds the items, the last the verbatim text, and those between hold lists. */
export type Preset = z.infer<typeof presetSchema> & { name: string };

type Overrides = Record<string, Partial<z.infer<typeof presetSchema>> | false>;

const ENGLISH: Preset = {
  name: "en",
  triggers: ["memo"],
  misheard: ["nemo"],
  sections: ["Summary", "Actions", "Transcript"],
  items: ["Topic", "Key points", "Next step"],
  forbidden_scripts: [FOREIGN],
  flag_latin_words: false,
};

const KOREAN: Preset = {
  name: "ko",
  triggers: ["메모"],
  misheard: ["내 모"],
  sections: ["정리", "할 일", "원문"],
  items: ["주제", "핵심", "다음 단계"],
  forbidden_scripts: ["Han", "Hiragana", "Katakana"],
  flag_latin_words: true,
};

const BUILT_IN = new Map([KOREAN, ENGLISH].map((preset) => [preset.name, preset]));

export function isBuiltIn(name: string): boolean {
  return BUILT_IN.has(name);
}

/** A preset with the user's changes. A memo's preset may have been turned off since it arrived. */
export function presetNamed(overrides: Overrides, name: string): Preset {
  const changes = (Object.hasOwn(overrides, name) && overrides[name]) || {};
  const base = BUILT_IN.get(name) ?? ENGLISH;
  // Mishearings belong to the built-in trigger, so they go when it does.
  return { ...base, ...(changes.triggers && { misheard: [] }), ...changes, name };
}

export function activePresets(overrides: Overrides): Preset[] {
  return [...new Set([...BUILT_IN.keys(), ...Object.keys(overrides)])]
    .filter((name) => overrides[name] !== false)
    .map((name) => presetNamed(overrides, name));
}
