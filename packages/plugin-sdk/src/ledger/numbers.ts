/** `value` with `digits` decimals. An exact tie goes to the even digit, as it does in Python. */
export function toDecimals(value: number, digits: number): string {
  // Only an odd multiple of 2^-(digits+1) is an exact tie; `toFixed` is right for the rest.
  const isTie = Math.abs(value * 2 ** (digits + 1)) % 2 === 1;
  if (!isTie) return value.toFixed(digits);
  const below = Math.floor(value * 10 ** digits);
  return ((below % 2 === 0 ? below : below + 1) / 10 ** digits).toFixed(digits);
}

export function roundTo(value: number, digits = 0): number {
  return Number(toDecimals(value, digits));
}

export function withSeparators(value: number): string {
  return toDecimals(value, 0).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** The value that sorting would put at `rank`, in linear time. It reorders `values`. */
export function valueAtRank(values: Float64Array, rank: number): number | undefined {
  const at = (index: number): number => values[index] as number;
  let low = 0;
  let high = values.length - 1;
  while (low < high) {
    // A random pivot keeps any order of rows from making it slow.
    const pivot = at(low + Math.floor(Math.random() * (high - low + 1)));
    let left = low;
    let right = high;
    while (left <= right) {
      while (at(left) < pivot) left++;
      while (at(right) > pivot) right--;
      if (left > right) break;
      const moved = at(left);
      values[left++] = at(right);
      values[right--] = moved;
    }
    if (rank <= right) high = right;
    else if (rank >= left) low = left;
    else break;
  }
  return values[rank];
}

/** Orders by code point, which differs from `<` once emoji are involved. */
export function compareCodePoints(a: string, b: string): number {
  let index = 0;
  while (index < a.length && a[index] === b[index]) index++;
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}
