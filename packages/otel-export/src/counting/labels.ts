import type { DescribedLedger } from "@hermes/plugin-sdk/ledger";

/** Dimensions whose labels come from programs, and never from what somebody wrote. */
export const USUAL_LABELS = [
  "model",
  "provider",
  "platform",
  "surface",
  "task",
  "tool",
  "reason",
  "outcome",
];

/** Stands for a label that is not exported. */
const OTHER = "other";

const IDENTIFIER = /^[\w.:/+-]{1,100}$/;
const PRODUCT_NAME = /^[\w.:/+@~()[\] -]{1,100}$/;

/** The spellings of OpenTelemetry's GenAI conventions. */
const PROVIDERS = new Map([
  ["amazon-bedrock", "aws.bedrock"],
  ["azure", "azure.ai.openai"],
  ["bedrock", "aws.bedrock"],
  ["gemini", "gcp.gemini"],
  ["google", "gcp.gen_ai"],
  ["mistral", "mistral_ai"],
  ["vertex", "gcp.vertex_ai"],
  ["xai", "x_ai"],
]);

export const isPersonal = (dimension: string): boolean =>
  /^(?:user|chat|session|thread|turn|message)s?(?:_|$)/i.test(dimension);

export interface Dimension {
  name: string;
  /** The ledger's grouping word for it. */
  word: string;
}

/** Those of `wanted` by which anybody may group the ledger. */
export function dimensionsOf(ledger: DescribedLedger, wanted: readonly string[]): Dimension[] {
  const words = ledger.groups.filter((word) => !ledger.ownerGroups?.includes(word));
  return [...new Set(wanted)].flatMap((name) => {
    const word = words.find((each) => ledger.dimensions[each] === name);
    return word && !isPersonal(name) ? { name, word } : [];
  });
}

/** Keeps a ledger's labels free of text, and to a limited number of combinations. */
export class LabelSets {
  /** Whether a combination found no room. */
  hasOverflowed = false;
  readonly #dimensions: readonly Dimension[];
  readonly #most: number;
  readonly #known: Set<string>;

  constructor(dimensions: readonly Dimension[], most: number, known: readonly string[][]) {
    this.#dimensions = dimensions;
    this.#most = most;
    this.#known = new Set(known.map(String));
  }

  /** The labels under which a line with `labels` is published. */
  admit(labels: readonly string[]): string[] {
    const plain = this.#dimensions.map(({ name }, index) => {
      const label = labels[index] ?? "unknown";
      const allowed = name === "model" || name === "provider" ? PRODUCT_NAME : IDENTIFIER;
      if (!allowed.test(label)) return OTHER;
      return (name === "provider" && PROVIDERS.get(label)) || label;
    });
    if (this.#known.size < this.#most) this.#known.add(String(plain));
    if (this.#known.has(String(plain))) return plain;
    this.hasOverflowed = true;
    return plain.map(() => OTHER);
  }
}
