/** How much of a limit one person, chat or job has used, or everyone together. */
export interface LimitUse {
  /** Absent for everyone together. */
  name?: string | undefined;
  used: number;
  /** In the same unit. It is reached once `used` is as much. */
  limit: number;
  /** Such as `$7.20 of $10.00`. */
  text: string;
  /** In epoch seconds. */
  resetsAt?: number | undefined;
}

/** A bound on what a ledger counts, as it stands now. */
export interface Limit {
  /** Such as `Cap of $10.00 a day`. */
  title: string;
  /** The fullest first. */
  uses: LimitUse[];
}
