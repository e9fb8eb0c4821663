// A row from before a field existed reads as 0 or false there, which is no measurement.

const ABSENT = Symbol("absent fields");

export function markAbsent(row: object, names: readonly string[]): void {
  Object.defineProperty(row, ABSENT, { value: names });
}

/** Whether `use` looks at a number or flag that was never stored in this row. */
export function needsAbsent<Row>(row: Row, use: (row: Row) => unknown): boolean {
  const absent = (row as { [ABSENT]?: readonly PropertyKey[] })[ABSENT];
  if (!absent) return false;
  let isNeeded = false;
  const get = (target: object, name: PropertyKey): unknown => {
    isNeeded ||= absent.includes(name);
    return Reflect.get(target, name);
  };
  use(new Proxy(row as object, { get }) as Row);
  return isNeeded;
}
