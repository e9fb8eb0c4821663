const plain = (word: string): string => word.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** Insertions, deletions, replacements and swaps of neighbours. */
function editsBetween(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, index) => index)];
  const at = (i: number, j: number): number => rows[i]?.[j] ?? Number.POSITIVE_INFINITY;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    rows.push(row);
    for (let j = 1; j <= b.length; j++) {
      const isSwap = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const replaced = at(i - 1, j - 1) + Number(a[i - 1] !== b[j - 1]);
      const swapped = isSwap ? at(i - 2, j - 2) + 1 : replaced;
      row.push(Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, replaced, swapped));
    }
  }
  return at(a.length, b.length);
}

/** The candidate that `word` is most likely a slip for, if any. Case and punctuation are free. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const typed = plain(word).slice(0, 100);
  let fewest = Math.min(3, Math.max(1, Math.floor(typed.length / 4))) + 1;
  let best: string | undefined;
  for (const candidate of candidates) {
    const edits = editsBetween(typed, plain(candidate));
    if (edits < fewest) [best, fewest] = [candidate, edits];
  }
  return best;
}

/** The end of a message about an unknown word: the likely one, or else all of them. */
export function suggest(word: string, candidates: readonly string[]): string {
  const meant = nearest(word, candidates);
  if (meant) return `did you mean ${meant}?`;
  return candidates.length > 0 ? `use one of ${candidates.join(", ")}` : "remove it";
}
