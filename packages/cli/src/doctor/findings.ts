/** One line of the doctor's report. Only a `problem` makes it fail. */
export type Finding =
  | { level: "ok"; text: string }
  | { level: "note"; text: string; fix?: string | undefined }
  | { level: "problem"; text: string; fix: string };

export function ok(text: string): Finding {
  return { level: "ok", text };
}

export function note(text: string, fix?: string): Finding {
  return { level: "note", text, fix };
}

export function problem(text: string, fix: string): Finding {
  return { level: "problem", text, fix };
}

/** Our errors read "cause; what to do". `fix` stands in when one has no second half. */
export function problemFrom(message: string, fix: string): Finding {
  const cut = message.lastIndexOf("; ");
  return cut < 0 ? problem(message, fix) : problem(message.slice(0, cut), message.slice(cut + 2));
}

export function ago(epochSeconds: number): string {
  const seconds = Math.max(0, Date.now() / 1000 - epochSeconds);
  const units = [
    ["d", 86_400],
    ["h", 3600],
    ["min", 60],
  ] as const;
  const [unit, size] = units.find(([, length]) => seconds >= length) ?? ["s", 1];
  return `${Math.floor(seconds / size)} ${unit} ago`;
}
