import { AssertionError } from "node:assert";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { HostFeature } from "../context.ts";
import type { HookName } from "../hooks/catalog.ts";
import { isRecord } from "../hooks/fields.ts";
import type { DecidingHook } from "../hooks/verdicts.ts";
import type { HostDeclaration } from "../host/declaration.ts";
import { pluginDataDir } from "../host/paths.ts";
import type { ServiceName } from "../services/table.ts";
import type { HostDriver, TurnOutcome, TurnScript } from "./driver.ts";
import { JOURNAL_FILE, type JournalEntry, probe } from "./probe.ts";

export const USAGE = { inputTokens: 23, outputTokens: 7 };
export const WORDS = { setting: "teapot", secret: "kettle", sideAnswer: "pong" };

export interface Check {
  name: string;
  /** It applies if the host declares all of these. */
  needs?: readonly (HookName | ServiceName | HostFeature)[];
  /** And acts on this hook's verdict. */
  verdict?: DecidingHook;
  run(trial: Trial): Promise<void>;
}

/** Fields by dotted path. A function tests the value; anything else must equal it. */
type Expected = Record<string, unknown>;

export function valueAt(from: unknown, path: string): unknown {
  return path.split(".").reduce((value, key) => (isRecord(value) ? value[key] : undefined), from);
}

export const present = (value: unknown): boolean => value !== undefined && value !== "";

export function containing(text: string): (value: unknown) => boolean {
  return Object.assign((value: unknown) => JSON.stringify(value)?.includes(text) ?? false, {
    toJSON: () => `containing ${text}`,
  });
}

/** One check's view of the host: its driver, and the journal from the moment the check began. */
export class Trial {
  /** Sets this check's texts apart from earlier ones. */
  readonly word = `w${randomUUID().slice(0, 8)}`;
  readonly driver: HostDriver;
  readonly declaration: HostDeclaration;
  readonly #patienceMs: number;
  #from: number;

  constructor(driver: HostDriver, declaration: HostDeclaration, patienceMs: number) {
    this.driver = driver;
    this.declaration = declaration;
    this.#patienceMs = patienceMs;
    this.#from = this.#journal().length;
  }

  get entries(): JournalEntry[] {
    return this.#journal().slice(this.#from);
  }

  /** Looks at the whole journal from now on. */
  rewind(): void {
    this.#from = 0;
  }

  declares(ability: HookName | ServiceName | HostFeature): boolean {
    const { hooks, services, features } = this.declaration;
    return [...hooks, ...services, ...features].includes(ability);
  }

  turn(script: Partial<TurnScript> = {}): Promise<TurnOutcome> {
    return this.driver.turn({
      message: `question ${this.word}`,
      reply: `answer ${this.word}`,
      usage: USAGE,
      ending: "reply",
      ...script,
    });
  }

  /** Returns once the probe has handled what the host handed it before. */
  async settle(): Promise<void> {
    await this.driver.command("/conformance settle");
  }

  async until<T>(
    find: () => Promise<T | undefined> | T | undefined,
    fault: () => string,
  ): Promise<T> {
    const deadline = Date.now() + this.#patienceMs;
    for (;;) {
      const found = await find();
      if (found !== undefined) return found;
      if (Date.now() > deadline) throw new AssertionError({ message: fault() });
      await sleep(20);
    }
  }

  /** Waits for an event of `hook` with those fields. */
  saw(hook: JournalEntry["hook"], expected: Expected = {}): Promise<JournalEntry> {
    const fired = (): JournalEntry[] => this.entries.filter((entry) => entry.hook === hook);
    const fits = ({ event }: JournalEntry): boolean =>
      Object.entries(expected).every(([path, want]) => {
        const value = valueAt(event, path);
        return typeof want === "function" ? want(value) : isDeepStrictEqual(value, want);
      });
    const wanted = JSON.stringify(expected, (_, value) =>
      typeof value === "function" ? "(a fitting value)" : value,
    );
    return this.until(
      () => fired().find(fits),
      () =>
        `expected ${hook} with ${wanted}; saw ${JSON.stringify(fired().map(({ event }) => event))}`,
    );
  }

  /** `saw`, if the host declares the hook. */
  async sawIfDeclared(hook: HookName, expected: Expected): Promise<JournalEntry | undefined> {
    return this.declares(hook) ? this.saw(hook, expected) : undefined;
  }

  #journal(): JournalEntry[] {
    const file = join(pluginDataDir(this.driver.home, probe.name), JOURNAL_FILE);
    const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line));
  }
}
