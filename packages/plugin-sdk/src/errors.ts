/** Stable reasons for a failure. */
export type ErrorCode =
  /** A command or call was given wrong arguments. The message is shown as it is. */
  | "usage"
  | "invalid_plugin"
  | "invalid_settings"
  | "newer_contract"
  /** The host lacks the service, or cannot reach it right now. Trying later may work. */
  | "unavailable"
  /** The host or a remote service said no. Trying again will not help. */
  | "refused"
  | "timeout"
  /** The model answered, but not in the shape that was asked for. */
  | "invalid_reply"
  | "damaged_state"
  | "newer_state"
  | "locked"
  | "storage"
  | "failed";

// A registered symbol is the same in every copy of the SDK; a class is not.
const MARK = Symbol.for("hermes-plugins.error");

/** A failure whose message names the cause and the next step. Test for it with `isPluginError`. */
export class PluginError extends Error {
  readonly code: ErrorCode;
  /** With `advice`, the two halves of the message: what is wrong, and what to do. */
  declare readonly parts?: { reason: string; advice: string };

  constructor(code: ErrorCode, message: string, options?: ErrorOptions & { advice?: string }) {
    const advice = options?.advice;
    super(advice ? `${message}; ${advice}` : message, options);
    if (advice) this.parts = { reason: message, advice };
    this.name = "PluginError";
    this.code = code;
    Object.defineProperty(this, MARK, { value: true });
  }
}

export function isPluginError(error: unknown, code?: ErrorCode): error is PluginError {
  if (typeof error !== "object" || error === null || !(MARK in error)) return false;
  return code === undefined || (error as unknown as PluginError).code === code;
}

/** The message of anything that was thrown. */
export function errorMessage(error: unknown): string {
  try {
    return error instanceof Error ? error.message : String(error);
  } catch {
    return "an unprintable value was thrown";
  }
}

/** The `code` of a Node system error, such as `ENOENT`. */
export function systemErrorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" && /^E[A-Z]+$/.test(code) ? code : undefined;
}

const STORAGE_ADVICE: Record<string, string> = {
  ENOSPC: "the disk is full; free some space",
  EDQUOT: "the disk quota is used up; free some space",
  EFBIG: "the file size limit was reached; raise the limit",
  EROFS: "the file system is read-only; make it writable",
  EACCES: "permission was denied; give this user access to it",
  EPERM: "permission was denied; give this user access to it",
  ENOTDIR: "a file stands where a folder should be; move it away",
  EEXIST: "a file stands where a folder should be; move it away",
  EISDIR: "a folder stands where a file should be; move it away",
};

/** Turns a file system failure into an instruction: `storageError("write", file, error)`. */
export function storageError(action: string, path: string, cause: unknown): PluginError {
  if (isPluginError(cause)) return cause;
  const code = systemErrorCode(cause);
  const advice = code === undefined ? undefined : STORAGE_ADVICE[code];
  const reason = advice === undefined ? errorMessage(cause) : `${advice} (${code})`;
  return new PluginError("storage", `cannot ${action} ${path}: ${reason}`, { cause });
}

export interface Issues {
  issues: readonly { path: readonly PropertyKey[]; message: string }[];
}

/** The first few faults that a schema found, on one line. */
export function describeIssues({ issues }: Issues): string {
  return issues
    .slice(0, 3)
    .map(({ path, message }) =>
      path.length ? `${path.map(String).join(".")}: ${message}` : message,
    )
    .join("; ");
}
