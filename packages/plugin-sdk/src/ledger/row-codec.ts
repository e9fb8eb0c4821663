import { PluginError } from "../errors.ts";
import { isRecord } from "../hooks/fields.ts";
import { isTime, LONGEST_LINE_BYTES } from "../storage/store.ts";
import { markAbsent } from "./absent.ts";
import type { Field, RowShape } from "./fields.ts";

/** The `ts` of a row that has none. It counts as 0 everywhere, yet calendars can tell it apart. */
export const UNDATED = -0;

export type StoredRow = { ts: number } & Record<string, unknown>;

type FormerNames = Readonly<Record<string, readonly string[] | undefined>>;

function spellFloat(value: unknown): string {
  const text = JSON.stringify(value);
  return /^-?\d+$/.test(text) ? `${text}.0` : text;
}

type MemberWriter = (input: Record<string, unknown>) => string;

/** Writes `,"name":value`. Most values are those of the row before, so it keeps that one's text. */
function memberWriter(name: string, declared: Field<never, unknown>): MemberWriter {
  const { kind, write, absent, isSparse } = declared;
  let latest: unknown;
  let text = "";
  return (input) => {
    const value = write(input[name] as never) ?? null;
    if (isSparse && value === absent) return "";
    if (value !== latest || kind === "json") {
      text = `,"${name}":${kind === "float" ? spellFloat(value) : JSON.stringify(value)}`;
      latest = value;
    }
    return text;
  };
}

function fits({ kind, accepts }: Field<never, unknown>, value: unknown): boolean {
  if (kind === "string") return typeof value === "string";
  if (kind === "boolean") return typeof value === "boolean";
  return kind === "json" ? (accepts?.(value) ?? true) : Number.isFinite(value);
}

/** Turns inputs into lines and parsed lines into rows, in the Python plugins' format. */
export class RowCodec {
  readonly #names: string[];
  readonly #fields: Field<never, unknown>[];
  readonly #members: MemberWriter[];
  readonly #computed: [string, unknown][];
  readonly #sparse: [string, unknown][];
  readonly #formerNames: FormerNames;

  constructor(shape: RowShape, formerNames: FormerNames = {}) {
    const all = Object.entries(shape);
    const stored = all.filter(([, { kind }]) => kind !== "computed");
    this.#names = stored.map(([name]) => name);
    // One shape of object keeps the loop over them fast.
    this.#fields = stored.map(([, { kind, absent, write, accepts, isSparse }]) => ({
      kind,
      absent,
      write,
      accepts,
      isSparse,
    }));
    this.#members = stored.map(([name, declared]) => memberWriter(name, declared));
    this.#computed = all
      .filter(([, { kind }]) => kind === "computed")
      .map(([name, { absent }]) => [name, absent]);
    this.#sparse = stored
      .filter(([, { isSparse }]) => isSparse)
      .map(([name, { absent }]) => [name, absent]);
    this.#formerNames = formerNames;
  }

  encode(input: Record<string, unknown>, at: number): string {
    const ts = isTime(input.ts) && input.ts > 0 ? input.ts : at;
    let line = `{"ts":${spellFloat(ts)}`;
    for (const member of this.#members) line += member(input);
    line += "}\n";
    if (line.length * 3 > LONGEST_LINE_BYTES && Buffer.byteLength(line) > LONGEST_LINE_BYTES) {
      const advice = "give its fields lower limits";
      throw new PluginError("refused", `a row is over ${LONGEST_LINE_BYTES} bytes; ${advice}`);
    }
    return line;
  }

  /** Fills in what a parsed line lacks, in place. False if a value has the wrong type. */
  check(row: unknown): row is StoredRow {
    if (!isRecord(row)) return false;
    if (row.ts === undefined || row.ts === null) row.ts = UNDATED;
    else if (!isTime(row.ts)) return false;
    if (!this.#isAsWritten(row) && !this.#mend(row)) return false;
    for (const [name, initial] of this.#computed) row[name] = initial;
    return true;
  }

  /** Why `check` refused a parsed line, to follow the words "the first one". */
  faultOf(row: unknown): string {
    if (!isRecord(row)) return "is not one whole JSON object in UTF-8, of up to 64 KB";
    if (!isTime(row.ts)) return "has a ts that is not in epoch seconds";
    // `check` has filled in every value before the wrong one.
    const index = this.#fields.findIndex((declared, at) => {
      const value = row[this.#names[at] as string];
      return value !== declared.absent && !fits(declared, value);
    });
    return `has the wrong type of value for ${this.#names[index]}`;
  }

  /** The common case. V8 reads keys several times faster in `for…in` than by name. */
  #isAsWritten(row: Record<string, unknown>): boolean {
    const names = this.#names;
    const fields = this.#fields;
    let index = -1;
    for (const name in row) {
      // A shared store adds it, as the last key.
      if (name === "instance" && !names.includes(name)) continue;
      if (index >= 0) {
        while (name !== names[index]) if (!fields[index++]?.isSparse) return false;
        const value = row[name];
        const declared = fields[index] as Field<never, unknown>;
        if (value === null || value === "" ? value !== declared.absent : !fits(declared, value)) {
          return false;
        }
      }
      index++;
    }
    for (; index < names.length; index++) if (!fields[index]?.isSparse) return false;
    for (const [name, absent] of this.#sparse) row[name] ??= absent;
    return true;
  }

  #mend(row: Record<string, unknown>): boolean {
    const absent: string[] = [];
    for (const [index, declared] of this.#fields.entries()) {
      const name = this.#names[index] as string;
      for (const former of this.#formerNames[name] ?? []) row[name] ??= row[former];
      const value = row[name];
      if (value === undefined || value === null || (value === "" && declared.kind === "string")) {
        row[name] = declared.absent;
        const looksMeasured = declared.absent === 0 || declared.absent === false;
        if (looksMeasured && !declared.isSparse) absent.push(name);
      } else if (!fits(declared, value)) return false;
    }
    if (absent.length > 0) markAbsent(row, absent);
    return true;
  }
}
