import { isPluginError, type Skill } from "@hermes/plugin-sdk";
import type { Exchange } from "../repair/in-memory.ts";
import type { Ctx } from "../settings.ts";
import {
  type ChangedFile,
  checkDraft,
  type Discard,
  draftSchema,
  type FileEdit,
  type SkillFile,
} from "./check-draft.ts";
import { preferenceIn } from "./preference.ts";
import { draftRequest } from "./prompts.ts";

export interface Complaint {
  complaint: string;
  skill: Skill;
  /** The skill's other text files that the turn opened. No edit is for any file but these. */
  linked?: readonly Required<SkillFile>[] | undefined;
  /** The turn's request and reply, if the model may see them. */
  exchange?: Exchange | undefined;
  /** What was wrong with the last draft. */
  discarded?: string | undefined;
}

export type Draft =
  | { kind: "edits"; edits: FileEdit[]; files: ChangedFile[] }
  | { kind: "not-at-fault"; preference: string | undefined }
  | { kind: "discarded"; reason: Discard };

/** Turns a complaint into checked edits within `seconds`. Rejects if the model cannot be reached. */
export async function draftRepair(
  { model }: Pick<Ctx, "model" | "now">,
  given: Complaint,
  seconds: number,
): Promise<Draft> {
  try {
    const request = { ...draftRequest(given), schema: draftSchema, timeoutSeconds: seconds };
    const answer = await model.json(request);
    if (answer.edits.every((edit) => edit.old_string + edit.new_string === ""))
      return { kind: "not-at-fault", preference: preferenceIn(given.complaint, answer.preference) };
    const checked = checkDraft(answer, given.skill, given.linked);
    if ("discard" in checked) return { kind: "discarded", reason: checked.discard };
    return { kind: "edits", ...checked };
  } catch (error) {
    if (isPluginError(error, "invalid_reply")) return { kind: "discarded", reason: "unusable" };
    throw error;
  }
}
