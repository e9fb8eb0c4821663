import { isPluginError, type Model, PluginError } from "@hermes/plugin-sdk";
import type { Ctx } from "../settings.ts";
import {
  type Answer,
  type ChangedFile,
  checkDraft,
  DISCARDS,
  type Discard,
  draftSchema,
  type FileEdit,
  type SkillFile,
} from "./check-draft.ts";
import { type Ask, draftLineByLine } from "./line-by-line.ts";
import { preferenceIn } from "./preference.ts";
import { type Complaint, draftRequest } from "./prompts.ts";
import { faultIn } from "./review.ts";

export type Draft =
  | { kind: "edits"; edits: FileEdit[]; files: ChangedFile[] }
  | { kind: "not-at-fault"; preference: string | undefined }
  | { kind: "discarded"; reason: Discard };

const discarded = (reason: Discard): Draft => ({ kind: "discarded", reason });

/** A model that makes these mistakes can quote a skill, so it is asked again with the reason. */
const SLIPS: readonly Discard[] = ["ambiguous", "overlapping"];

const filesOf = ({ skill, linked = [] }: Complaint): SkillFile[] => [
  { content: skill.content },
  ...linked,
];

function checked(answer: Answer, given: Complaint): Draft {
  const result = checkDraft(answer, given.skill, given.linked);
  if ("discard" in result) return discarded(result.discard);
  const fault = faultIn(result.files, filesOf(given), given.complaint, answer.why ?? "");
  return fault ? discarded(fault) : { kind: "edits", ...result };
}

async function draftWhole(model: Model, given: Complaint, timeoutSeconds: number): Promise<Draft> {
  try {
    const answer = await model.json({
      ...draftRequest(given),
      schema: draftSchema,
      timeoutSeconds,
    });
    if (!answer.edits) return discarded("unusable");
    if (answer.edits.some((edit) => edit.old_string + edit.new_string !== ""))
      return checked(answer, given);
    return { kind: "not-at-fault", preference: preferenceIn(given.complaint, answer.preference) };
  } catch (error) {
    if (isPluginError(error, "invalid_reply")) return discarded("unusable");
    throw error;
  }
}

async function draftAgain(
  model: Model,
  given: Complaint,
  reason: Discard,
  secondsLeft: () => number,
): Promise<Draft> {
  if (SLIPS.includes(reason)) {
    const again = await draftWhole(model, { ...given, discarded: DISCARDS[reason] }, secondsLeft());
    if (again.kind !== "discarded") return again;
  }
  const ask: Ask = (request) => model.text({ ...request, timeoutSeconds: secondsLeft() });
  const edit = await draftLineByLine(ask, filesOf(given), given.complaint);
  if (edit && "preference" in edit) return { kind: "not-at-fault", ...edit };
  const draft = edit && checked({ edits: [edit] }, given);
  return draft?.kind === "edits" ? draft : discarded(reason);
}

/**
 * Turns a complaint into checked edits: in one call if the model's first draft is good, and in at
 * most five. Each may take `seconds`, and all of them `totalSeconds`. Rejects if the first fails.
 */
export async function draftRepair(
  { model, now }: Pick<Ctx, "model" | "now">,
  given: Complaint,
  seconds: number,
  totalSeconds = seconds,
): Promise<Draft> {
  const deadline = now() + totalSeconds;
  const first = await draftWhole(model, given, seconds);
  if (first.kind !== "discarded") return first;
  const secondsLeft = (): number => {
    const left = Math.min(seconds, Math.floor(deadline - now()));
    if (left <= 0) throw new PluginError("timeout", "no time is left for another call");
    return left;
  };
  // What was wrong with the first draft tells the user more than why there is no second.
  return draftAgain(model, given, first.reason, secondsLeft).catch(() => first);
}
