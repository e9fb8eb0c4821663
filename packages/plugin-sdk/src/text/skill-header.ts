/** The header of a SKILL.md: the lines between `---` at its top. */
export interface SkillHeader {
  /** Each on one line, whether it was plain, quoted or a block. */
  name: string | undefined;
  description: string | undefined;
  /** The header's other lines, as they were written. */
  others: string;
  /** What follows the header, with LF line endings. */
  body: string;
}

const HEADER = /^\ufeff?---[ \t]*\n([\s\S]*?)\n---.*\n?/;
/** A key at the margin, with the indented and blank lines that continue it. */
const FIELD = /^(name|description):(.*(?:\n(?:[ \t].*)?$)*)\n?/gm;

function plainValue(written: string): string {
  const text = written.trim();
  const block = /^[>|][+-]?\s([\s\S]*)/.exec(text)?.[1];
  const quoted = /^(["'])([\s\S]*)\1(?:\s+#.*)?$/.exec(text)?.[2];
  return (block ?? quoted ?? text.replace(/ #.*/, "")).replace(/\s+/g, " ").trim();
}

/**
 * Reads a skill's header, if it has one. This is no YAML parser on purpose: Hermes loads a skill
 * whose header is invalid YAML, such as a description with a bare colon, and so must we.
 */
export function readSkillHeader(content: string): SkillHeader | undefined {
  const text = content.replace(/\r\n?/g, "\n");
  const [whole, header = ""] = HEADER.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const values = new Map(
    [...header.matchAll(FIELD)].map(([, key, value = ""]) => [key, plainValue(value)]),
  );
  return {
    name: values.get("name"),
    description: values.get("description"),
    others: header.replace(FIELD, "").trimEnd(),
    body: text.slice(whole.length),
  };
}
