import { RecentMap } from "@hermes/plugin-sdk/turns";
import { type Consent, opensWith } from "./consent.ts";
import type { Fact } from "./evidence.ts";
import type { GatedCall } from "./rules.ts";

const MOST_TURNS = 256;
const MOST_LOOKUPS = 3;
const MOST_HELD = 5;

/** Permission for one call. */
interface Grant {
  consent: Exclude<Consent, "none">;
  /** The calls that were waiting when the user was asked. With none, any one call may use it. */
  fingerprints: readonly string[];
  /** The model's response that asked. */
  requestId: string | undefined;
  spent: boolean;
}

/** What one turn has shown and what the user has agreed to in it. It lives in memory only. */
export class Turn {
  request: Fact | undefined;
  lookups: Fact[] = [];
  /** Calls that were held and have not run since. */
  held: GatedCall[] = [];
  wasAsked = false;
  #grants: Grant[] = [];
  #waiting: readonly string[] | undefined;

  noteLookup(fact: Fact): void {
    const others = this.lookups.filter(({ text }) => text !== fact.text);
    this.lookups = [...others, fact].slice(-MOST_LOOKUPS);
  }

  hold(call: GatedCall): void {
    const others = this.held.filter(({ fingerprint }) => fingerprint !== call.fingerprint);
    this.held = [...others, call].slice(-MOST_HELD);
  }

  /** Nothing is released until the answer is known, since it may take back an earlier one. */
  ask(): void {
    this.#waiting = this.held.map(({ fingerprint }) => fingerprint);
  }

  answer(consent: Consent, requestId: string | undefined): void {
    const fingerprints = this.#waiting ?? [];
    this.#waiting = undefined;
    this.wasAsked = true;
    // Plain agreements add up. Any other answer may be a change of mind, in words unknown to us.
    this.#grants = this.#grants.filter((grant) => consent === "yes" && grant.consent === "yes");
    if (consent !== "none") this.#grants.push({ consent, fingerprints, requestId, spent: false });
  }

  /** The question never reached the user, so it changes nothing. */
  withdraw(): void {
    this.#waiting = undefined;
  }

  /** Spends an answer on `call`, if one covers it, and returns the way to give it back. */
  spend(call: GatedCall, requestId: string | undefined): (() => void) | undefined {
    if (this.#waiting) return undefined;
    const grant = this.#grants.findLast((each) => covers(each, call, requestId));
    if (!grant) return undefined;
    grant.spent = true;
    this.held = this.held.filter(({ fingerprint }) => fingerprint !== call.fingerprint);
    return () => {
      grant.spent = false;
    };
  }
}

function covers(grant: Grant, call: GatedCall, requestId: string | undefined): boolean {
  if (grant.spent) return false;
  if (grant.consent !== "yes") {
    // "Golden hour" or "Run the tests" is an answer, but no agreement to a deploy.
    if (!opensWith(grant.consent.picked, call.action)) return false;
    // A call written in the same response as the question cannot reflect the option picked.
    if (requestId && requestId === grant.requestId) return false;
  }
  return grant.fingerprints.length === 0 || grant.fingerprints.includes(call.fingerprint);
}

export interface TurnIds {
  session_id?: string | undefined;
  turn_id?: string | undefined;
}

const keyOf = ({ session_id = "", turn_id = "" }: TurnIds): string =>
  JSON.stringify([session_id, turn_id]);

/** The turns under way. Hermes does not always say that one ended, so the oldest make room. */
export class Turns {
  readonly #turns = new RecentMap<string, Turn>(MOST_TURNS);

  /** An event with no ids gets a turn of its own, so that no other chat's answer can reach it. */
  of(ids: TurnIds): Turn {
    if (!ids.session_id && !ids.turn_id) return new Turn();
    const key = keyOf(ids);
    const turn = this.#turns.get(key) ?? new Turn();
    this.#turns.set(key, turn);
    return turn;
  }

  end(ids: TurnIds): void {
    this.#turns.delete(keyOf(ids));
  }
}
