import fc from "fast-check";

type Path = string[];

function pathsIn(value: unknown, path: Path = []): Path[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) => [
    [...path, key],
    ...pathsIn(child, [...path, key]),
  ]);
}

/** A JSON text with one value replaced or removed, or cut short. */
export function damaged(text: string): fc.Arbitrary<string> {
  const changed = fc
    .tuple(
      fc.constantFrom(...pathsIn(JSON.parse(text))),
      fc.option(fc.jsonValue({ maxDepth: 1 }), { nil: undefined }),
    )
    .map(([path, value]) => {
      const root = JSON.parse(text);
      path.slice(0, -1).reduce((parent, key) => parent[key], root)[path.at(-1)] = value;
      return JSON.stringify(root);
    });
  const cut = fc.nat(text.length - 2).map((length) => text.slice(0, length));
  return fc.oneof({ weight: 5, arbitrary: changed }, cut);
}
