import { errorMessage } from "@hermes/plugin-sdk";
import { NO_DRAFT } from "./draft.ts";
import { timeOf } from "./finish.ts";
import { fileStem, renderNote, titleOf } from "./note.ts";
import { createNote, notesFolder } from "./note-file.ts";
import { presetNamed } from "./presets.ts";
import { CHAT, notify } from "./report.ts";
import type { MemoContext } from "./store.ts";
import type { Found } from "./trigger.ts";

/** Writes a memo that the state file cannot take straight to a note, and says what happened. */
export async function rescue(
  ctx: MemoContext,
  { text, preset: name }: Found,
  cause: unknown,
  messageId: string | undefined,
): Promise<void> {
  const time = timeOf(ctx, ctx);
  const preset = presetNamed(ctx.settings.presets, name);
  const id = `(unlisted, message ${messageId ?? ctx.at})`;
  const outcome = await createNote(
    notesFolder(ctx.settings.folder, ctx),
    fileStem(time, titleOf(NO_DRAFT, text)),
    renderNote({ id, time, text, draft: NO_DRAFT, preset }),
  ).then(
    (file) => `Saved that memo as ${CHAT.inline(file)}, but without a summary or a number`,
    () => "That memo was NOT saved. Send it again once this is fixed",
  );
  ctx.notice("unlisted", `A memo could not be stored in the usual way: ${errorMessage(cause)}`);
  await notify(ctx, `${outcome}: ${CHAT.inline(errorMessage(cause))}`, messageId);
}
