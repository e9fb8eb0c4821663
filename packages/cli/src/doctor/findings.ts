import { errorMessage, isPluginError } from "@hermes/plugin-sdk";

/** One line of the doctor's report. Only a `problem` makes it fail. */
export interface Finding {
  level: "ok" | "note" | "problem";
  text: string;
  /** Absent if there is nothing to do, or if the text itself says what. */
  fix?: string | undefined;
  /** Several plugins may find it, and it is shown for the first. */
  isShared?: boolean;
  /** Where a failure was thrown. */
  stack?: string | undefined;
}

export type Problem = Finding & { level: "problem" };

export function ok(text: string): Finding {
  return { level: "ok", text };
}

export function note(text: string, fix?: string): Finding {
  return { level: "note", text, fix };
}

export function problem(text: string, fix?: string): Problem {
  return { level: "problem", text, fix };
}

export function problemFrom(error: unknown): Problem {
  const parts = isPluginError(error) ? error.parts : undefined;
  return problem(parts?.reason ?? errorMessage(error), parts?.advice);
}

/** Runs a check whose own failure is a finding too. */
export function attempt(check: () => Finding | Finding[]): Finding[] {
  try {
    return [check()].flat();
  } catch (error) {
    return [problemFrom(error)];
  }
}

export function sentence({ text, fix }: Finding): string {
  return fix ? `${text}; ${fix}` : text;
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
