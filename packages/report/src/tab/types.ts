import type { StepKind, TimelineStep, TimelineSummary } from "@hermes/plugin-sdk/ledger";
import type { PageView } from "../page-types.ts";

// What the tab's script is sent. Figures come as text, in the profile's time zone.

export interface TabLimit {
  title: string;
  uses: { name: string; text: string; fraction: number; isReached: boolean; note: string }[];
  /** Says how many were left out. */
  cut?: string | undefined;
}

/** The answer to `part=report`. */
export interface TabReport {
  made: string;
  view: PageView;
  limits: TabLimit[];
  hasTimelines: boolean;
}

export interface TabTurn extends Pick<TimelineSummary, "id" | "outcome" | "failures"> {
  when: string;
  duration: string;
  /** Such as `telegram · 3 model calls · 2 tools · $0.04`. */
  about: string;
}

export interface TabStep extends TimelineStep {
  duration: string;
}

/** The answer to `part=turn`. */
export interface TabTimeline extends TabTurn {
  seconds: number;
  steps: TabStep[];
  spent: { kind: StepKind | "other"; seconds: number; duration: string }[];
  cut?: string | undefined;
}

/** The answer to `part=turns`. */
export interface TabTurns {
  turns: TabTurn[];
  total: number;
  first?: TabTimeline | undefined;
}
