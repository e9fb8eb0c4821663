import { type Draft, readItem } from "./draft.ts";
import { FOREIGN, type Preset } from "./presets.ts";
import { fold } from "./trigger.ts";

const MOST_EXAMPLES = 5;

const SCRIPTS = [
  ...["Latin", "Han", "Hiragana", "Katakana", "Hangul", "Cyrillic", "Greek", "Arabic", "Hebrew"],
  ...["Devanagari", "Bengali", "Gurmukhi", "Gujarati", "Tamil", "Telugu", "Kannada", "Malayalam"],
  ...["Sinhala", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan", "Georgian", "Armenian", "Ethiopic"],
];

const lettersOf = (text: string, script: string): string[] =>
  text.match(new RegExp(`\\p{Script=${script}}`, "gu")) ?? [];

const latinWords = (text: string): string[] => fold(text).match(/\p{Script=Latin}{2,}/gu) ?? [];

const examples = (found: string[]): string[] => [...new Set(found)].sort().slice(0, MOST_EXAMPLES);

function strayLetters(written: string, source: string, preset: Preset): string[] {
  return preset.forbidden_scripts
    .flatMap((script) =>
      script === FOREIGN ? SCRIPTS.filter((each) => lettersOf(source, each).length === 0) : script,
    )
    .flatMap((script) => lettersOf(written, script))
    .filter((letter) => !source.includes(letter));
}

/** What is wrong with a draft, one line each. `source` is the memo and the glossary. */
export function checkDraft(draft: Draft, source: string, preset: Preset): string[] {
  const faults: string[] = [];
  const report = (fault: string, found: string[]): void => {
    if (found.length > 0) faults.push(`${fault}: ${found.join(", ")}`);
  };
  const section = (name: string | undefined): string[] | undefined =>
    draft.sections.find((each) => each.name === name)?.bullets;
  report(
    "missing sections",
    preset.sections.slice(0, -1).filter((name) => !section(name)),
  );
  const summary = section(preset.sections[0]);
  if (summary?.length === 0) {
    report("empty section", preset.sections.slice(0, 1));
  } else if (summary) {
    const filled = summary.map((bullet) => readItem(bullet, preset)).filter((item) => item?.value);
    report(
      "missing items",
      preset.items.filter((label) => !filled.some((item) => item?.label === label)),
    );
  }
  const values = draft.sections.flatMap(({ bullets }) =>
    bullets.map((bullet) => readItem(bullet, preset)?.value ?? bullet),
  );
  const written = [draft.title, ...values].join("\n");
  report("characters foreign to the memo", examples(strayLetters(written, source, preset)));
  if (preset.flag_latin_words) {
    const known = new Set(latinWords(source));
    report("words not in the memo", examples(latinWords(written).filter((it) => !known.has(it))));
  }
  return faults;
}
