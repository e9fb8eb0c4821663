import type { Answer } from "./answers.ts";
import type { Settings } from "./settings.ts";

/**
 * `yes` is plain agreement. `picked` is one option of several, which agrees only to what it names.
 * Everything else is `none`: a refusal, no answer, or words that code cannot be sure about.
 */
export type Consent = "yes" | { picked: string } | "none";

type Words = Pick<Settings, "yes_choice" | "no_choice" | "no_words">;

const list = (words: string): string[] => words.split(/\s*,\s*/);

const YES = list(`yes, y, yep, yeah, ok, okay, sure, go ahead, proceed, approve, approved, confirm,
  confirmed, do it, run it, ship it, ja, oui, sí, si, sim, sì, tak, evet, да, так, 네, 예, 응,
  좋아요, 진행, はい, 是, 是的, 好, 好的, 可以, 👍, ✅`);

const NO = list(`no, n, nope, nah, not, never, none, neither, nothing, dont, wont, cancel, stop,
  abort, skip, wait, hold, pause, later, tomorrow, postpone, defer, delay, deny, decline, reject,
  refuse, leave, stay, as is, keep the current, keep the old, nein, nicht, kein, keine, abbrechen,
  später, warten, non, pas, annuler, attendre, plus tard, não, cancelar, esperar, annulla, nee, niet,
  nie, nej, hayır, iptal, tidak, jangan, không, нет, не, ні, отмена, отменить, позже, لا, לא, नहीं,
  ไม่, 아니, 아뇨, 않, 안 함, 안 해, 안 돼, 안함, 안해, 안돼, 하지 마, 하지마, 말기, 말아, 취소, 보류, 중단, 나중, いいえ,
  ない, ません, やめ, 中止, キャンセル, 後で, 不, 否, 别, 別, 取消, 稍后, 👎, ❌, 🛑, 🚫`);

const CONDITIONS = list(`but, if, unless, after, before, first, once, when, until, only, except,
  instead`);

// Words in these scripts, and emoji, are not set apart by spaces.
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hangul}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{Extended_Pictographic}]/u;

/** Lower-case words with one space between them and at each end. */
function spaced(text: string): string {
  const words = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/['’]|\ufe0f/g, "")
    .match(/[\p{L}\p{M}\p{N}]+|\p{Extended_Pictographic}/gu);
  return ` ${words?.join(" ") ?? text} `;
}

function isRefusal(text: string, words: Words): boolean {
  const said = spaced(text);
  if (said === spaced(words.yes_choice)) return false;
  return [words.no_choice, ...words.no_words, ...NO].some((word) =>
    said.includes(UNSPACED.test(word) ? spaced(word).trim() : spaced(word)),
  );
}

/** Whether `text` opens with the whole words of `start`. */
export function opensWith(text: string, start: string): boolean {
  return spaced(text).startsWith(spaced(start));
}

/** "Yes, after a backup" is not agreement to run the call now. */
function isConditional(choice: string, words: Words): boolean {
  const said = spaced(choice);
  return said !== spaced(words.yes_choice) && CONDITIONS.some((word) => said.includes(` ${word} `));
}

/** Typed text must be agreement and nothing more: "yes, if the tests pass" is a condition. */
function isOnlyYes(typed: string, words: Words): boolean {
  if (/[?？]/.test(typed)) return false;
  const agreeing = [words.yes_choice, ...YES].map(spaced);
  let rest = spaced(typed).replace(/ (?:please|thanks)(?= )/g, "");
  let agreed = false;
  for (;;) {
    const word = agreeing.find((each) => rest.startsWith(each));
    if (word === undefined) return agreed && rest === " ";
    rest = rest.slice(word.length - 1);
    agreed = true;
  }
}

function consentIn(given: string, choices: string[], words: Words): Consent {
  if (isRefusal(given, words) || isConditional(given, words)) return "none";
  const wasOffered = choices.some((choice) => choice.toLowerCase() === given.toLowerCase());
  if (!wasOffered) return isOnlyYes(given, words) ? "yes" : "none";
  // A choice may go on after its yes: "Yes, deploy to production".
  const agrees = [words.yes_choice, ...YES].some((word) => opensWith(given, word));
  return agrees ? "yes" : { picked: given };
}

/**
 * What one `clarify` call amounts to. Nothing tells which of its questions was about the call, so
 * all of them must agree to it.
 */
export function consentOf(answers: readonly Answer[], words: Words): Consent {
  const each = answers.flatMap(({ given, choices }): Consent[] =>
    given.length === 0 ? ["none"] : given.map((text) => consentIn(text, choices, words)),
  );
  const [other = "yes", ...more] = each.filter((consent) => consent !== "yes");
  return each.length === 0 || more.length > 0 ? "none" : other;
}
