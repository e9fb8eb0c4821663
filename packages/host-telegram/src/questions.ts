import { randomBytes } from "node:crypto";
import { cutText, singleLine } from "@hermes/plugin-sdk";
import type { CallbackQuery, InlineKeyboardButton } from "node-telegram-bot-api";
import type { Seat } from "./incoming.ts";
import { Queues } from "./queues.ts";
import { type Author, answer, type Surroundings } from "./surroundings.ts";

const PREFIX = "hermes-ask:";
const DEFAULT_ANSWER_SECONDS = 600;
const LONGEST_LABEL = 48;

export interface Question {
  text: string;
  /** None for an open question. */
  labels: readonly string[];
  multiple?: boolean;
  /** Whether typed text is an answer. If not, only a button is. */
  typed: boolean;
}

/** The indexes of the labels that were picked, the user's own words, or why there is neither. */
export type Answer =
  { picked: number[] } | { words: string } | { missing: "timed_out" | "cancelled" | "undelivered" };

interface Open {
  id: string;
  seat: Seat;
  question: Question;
  ticked: Set<number>;
  settle(answer: Answer): void;
}

function button(id: string, action: string | number, text: string): InlineKeyboardButton[] {
  const label = cutText(singleLine(text), LONGEST_LABEL, "…");
  return [{ text: label, callback_data: `${PREFIX}${id}:${action}` }];
}

function keyboard({ id, question, ticked }: Open): InlineKeyboardButton[][] {
  const { labels, multiple, typed } = question;
  const tick = (index: number): string => (ticked.has(index) ? "☑ " : "☐ ");
  const rows = labels.map((label, index) =>
    button(id, index, multiple ? tick(index) + label : label),
  );
  if (multiple) rows.push(button(id, "done", "Done"));
  if (typed && labels.length > 0) rows.push(button(id, "other", "Other (type your answer)"));
  return rows;
}

function receipt({ labels }: Question, given: Answer): string {
  if ("missing" in given) return "Not answered";
  return `✓ ${"words" in given ? "Answered in words" : given.picked.map((index) => labels[index]).join(", ")}`;
}

/** Reads "2", or "1, 3" where several may be picked, as those choices. */
function readTyped({ labels, multiple }: Question, words: string): Answer {
  const picked = [...new Set(words.split(/[\s,]+/).map((word) => Number(word) - 1))];
  const fits = picked.every((index) => labels[index] !== undefined);
  // Among choices that are numbers themselves, a typed number means what it says.
  const ambiguous = labels.some((label) => /^\d/.test(label));
  return fits && !ambiguous && (multiple || picked.length === 1) ? { picked } : { words };
}

/** Questions with inline buttons. A session has one open at a time, and only its user can answer. */
export class Questions {
  readonly #around: Surroundings;
  readonly #open = new Map<string, Open>();
  readonly #queues = new Queues();

  constructor(around: Surroundings) {
    this.#around = around;
  }

  ask(seat: Seat, question: Question, author: Author, signal: AbortSignal): Promise<Answer> {
    return this.#queues.add(seat.session_key, () => this.#ask(seat, question, author, signal));
  }

  isOpen({ session_key }: Seat): boolean {
    return this.#open.has(session_key);
  }

  /** Returns whether the text answered a question. */
  offerText({ session_key }: Seat, text: string): boolean {
    const open = this.#open.get(session_key);
    if (!open?.question.typed) return false;
    open.settle(readTyped(open.question, text.trim()));
    return true;
  }

  owns({ data }: CallbackQuery): boolean {
    return data?.startsWith(PREFIX) ?? false;
  }

  async press(query: CallbackQuery): Promise<void> {
    const text = this.#press(query);
    await this.#around.connection.api.answerCallbackQuery({ callback_query_id: query.id, text });
  }

  /** Returns what to show to the person who pressed. */
  #press({ data = "", from, message }: CallbackQuery): string | undefined {
    const [id, action = ""] = data.slice(PREFIX.length).split(":");
    const open = [...this.#open.values()].find((each) => each.id === id);
    if (!open) return "That question is no longer open.";
    if (open.seat.user_id !== String(from.id)) return "That question is for someone else.";
    const { question, ticked } = open;
    const index = Number.parseInt(action, 10);
    if (action === "done") {
      if (ticked.size === 0) return "Pick at least one.";
      open.settle({ picked: [...ticked].sort() });
    } else if (question.labels[index] === undefined) {
      return "Type your answer as a message.";
    } else if (question.multiple) {
      if (!ticked.delete(index)) ticked.add(index);
      this.#setButtons(open.seat, message?.message_id, keyboard(open));
    } else open.settle({ picked: [index] });
    return undefined;
  }

  async #ask(seat: Seat, question: Question, author: Author, signal: AbortSignal): Promise<Answer> {
    if (signal.aborted) return { missing: "cancelled" };
    let resolve: Open["settle"] = () => undefined;
    const answered = new Promise<Answer>((done) => {
      resolve = done;
    });
    const settle: Open["settle"] = (given) => {
      if (this.#open.get(seat.session_key) === open) this.#open.delete(seat.session_key);
      resolve(given);
    };
    const id = randomBytes(6).toString("hex");
    const open: Open = { id, seat, question, ticked: new Set(), settle };
    const cancel = (): void => settle({ missing: "cancelled" });
    this.#open.set(seat.session_key, open);
    signal.addEventListener("abort", cancel);

    const buttons = question.labels.length > 0 ? keyboard(open) : undefined;
    const ids = await answer(this.#around, seat, question.text, { ...author, buttons }).catch(
      () => [],
    );
    if (ids.length === 0) settle({ missing: "undelivered" });
    const { answerSeconds = DEFAULT_ANSWER_SECONDS } = this.#around.options;
    const timer = setTimeout(() => settle({ missing: "timed_out" }), answerSeconds * 1000);
    const given = await answered;
    clearTimeout(timer);
    signal.removeEventListener("abort", cancel);
    if (buttons) {
      this.#setButtons(seat, Number(ids.at(-1)), [button(id, "closed", receipt(question, given))]);
    }
    return given;
  }

  #setButtons(
    { chat_id }: Seat,
    message_id: number | undefined,
    rows: InlineKeyboardButton[][],
  ): void {
    if (!message_id) return;
    // Only the look is at stake: the answer is held here, whatever the buttons show.
    this.#around.connection.api
      .editMessageReplyMarkup({ chat_id, message_id, reply_markup: { inline_keyboard: rows } })
      .catch(() => undefined);
  }
}
