export type FailureKind =
  /** A rate limit. Nothing is wrong with the thread that met it. */
  | "limit"
  | "credentials"
  /** Missing, forbidden or elsewhere. Asking again soon will not help. */
  | "gone"
  | "passing";

export class GitHubFailure extends Error {
  readonly kind: FailureKind;

  constructor(kind: FailureKind, message: string) {
    super(message);
    this.kind = kind;
  }
}

export function failedWith(error: unknown, kind: FailureKind): boolean {
  return error instanceof GitHubFailure && error.kind === kind;
}
